import { describe, expect, test } from 'vitest'
import { createAssignmentStrategy } from '../../src/runtime/group/assignment-strategy.ts'
import { createGroupSnapshot } from '../../src/runtime/group/group-snapshot.ts'
import { createToken, formatMemberId, parseMemberId } from '../../src/runtime/group/member-id.ts'

// Release 0.2.0 wrote these client ids for `plan`. A rolling deploy requires identical bytes.
const TASK_ID = 'app+task.2b7d8c99ab4a.1225ae-fee690cdd936.~0123456789ab~host:80'
const SHARED_TOPIC_ID = 'app+partition.8035982e0281.1225ae-fee690cdd936.~6496bd4d6345~host:80'
const UNEQUAL_COUNTS_ID = 'app+partition.2b7d8c99ab4a.1225ae-fee690cdd936.~0123456789ab~host:80'
const SLOT_TOPICS_ID = 'app+2.9b2fc50e8a8f.1225ae-fee690cdd936.abc123~c82bc0f42b1b~host:80'

const plan = {
  fingerprint: '0123456789ab',
  subtopologies: [
    { assignmentTopic: { topic: 'orders' }, stores: [{ name: 'totals' }, { name: 'counts' }] },
    { assignmentTopic: { topic: 'clicks' }, stores: [{ name: 'sessions' }] },
  ],
}

function createLayout(clickPartitionCount) {
  const subtopologies = Object.entries({ orders: 2, clicks: clickPartitionCount }).map(
    ([topic, partitionCount], id) => ({
      id,
      assignmentTopic: { topic, partitionCount },
      taskCount: partitionCount,
    }),
  )
  return { applicationId: 'app', fingerprint: plan.fingerprint, subtopologies }
}

const createMember = (clientId, topic, partition) => ({ clientId, partitions: [{ topic, partition }] })
const getTaskIds = (tasks) => tasks.map(({ id }) => id)

test.each([
  [TASK_ID, 'task', 2, ''],
  [SHARED_TOPIC_ID, 'partition', 2, ''],
  [UNEQUAL_COUNTS_ID, 'partition', 3, ''],
  [SLOT_TOPICS_ID, '2', 2, 'abc123'],
])('formats and parses the member id %s as release 0.2.0 does', (expected, strategyName, partitionCount, statusKey) => {
  const topics = createLayout(partitionCount).subtopologies.map(({ assignmentTopic }) => assignmentTopic)
  const token = createToken(plan, createAssignmentStrategy(strategyName, 'app', topics))
  const identity = { ...token, clientId: 'app', statusKey, applicationServer: 'host:80' }
  expect(formatMemberId(identity)).toBe(expected)
  expect(parseMemberId(expected)).toEqual(identity)
})

describe('createGroupSnapshot', () => {
  test.each([
    ['its own assignment topic', TASK_ID, 'clicks', ['1_1'], true],
    ['a shared assignment topic', SHARED_TOPIC_ID, 'clicks', ['0_1', '1_1'], true],
    ['another layout', SHARED_TOPIC_ID.replace('~6496', '~0000'), 'orders', ['0_1', '1_1'], false],
    ['a foreign client id', 'console-consumer', 'clicks', [], false],
  ])('computes the tasks of a member with %s', (_, clientId, topic, expectedTasks, hasSameLayout) => {
    const group = { stable: true, members: [createMember(clientId, topic, 1)] }
    const [member] = createGroupSnapshot(group, createLayout(2)).members
    expect([getTaskIds(member.activeTasks), member.hasSameLayout]).toEqual([expectedTasks, hasSameLayout])
  })

  test.each([
    ['cold', ['0_1', '1_1']],
    ['closed', []],
  ])('maps partitions to slot topics, with a %s replica of another slot', (state, expectedStandbys) => {
    const group = { stable: true, members: [createMember(SLOT_TOPICS_ID, 'app-placement-seat-0', 0)] }
    const replicas = [
      { slot: 0, state: 'warm' },
      { slot: 1, state },
    ]
    const [member] = createGroupSnapshot(group, createLayout(3), (key) => ({ abc123: { replicas } })[key]).members
    expect(member.assignedSlots).toEqual(new Set([0]))
    expect(getTaskIds(member.activeTasks)).toEqual(['0_0', '1_0', '1_2'])
    expect(getTaskIds(member.standbyTasks)).toEqual(expectedStandbys)
  })

  test.each([
    [true, [0, 1], true],
    [true, [0], false],
    [false, [0, 1], false],
  ])('with stable=%s and owners for partitions %j, isFullyAssigned is %s', (stable, partitions, expected) => {
    const members = partitions.map((partition) => createMember(SHARED_TOPIC_ID, 'clicks', partition))
    expect(createGroupSnapshot({ stable, members }, createLayout(2)).isFullyAssigned).toBe(expected)
  })
})
