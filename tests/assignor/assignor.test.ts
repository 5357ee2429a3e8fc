import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { buildAssignor, HAS_STATIC_LIBRARY } from './librdkafka-assignor.ts'
import { runRebalances } from './rebalances.ts'

describe.runIf(HAS_STATIC_LIBRARY)("librdkafka's assignor", () => {
  let directory: string
  let assignor: ReturnType<typeof buildAssignor>
  beforeAll(() => {
    directory = mkdtempSync(join(tmpdir(), 'millrace-assignor-'))
    assignor = buildAssignor(directory)
  })
  afterAll(() => rmSync(directory, { recursive: true }))

  // If this fails after an upgrade of the Kafka client, SlotClaims may no longer be needed.
  test('crashes if it moves a partition with several subscribers away and back', () => {
    const slotTopics = [0, 1, 2, 3, 4, 5].map((slot) => `app-placement-seat-${slot}`)
    const partitions = [...slotTopics, 'app-placement-status'].map((topic) => ({ topic, partition: 0 }))
    const members = []
    expect(() => {
      for (const slots of [[1], [0, 2, 3, 4, 5], [1, 4, 5]]) {
        members.push({ topics: ['app-placement-status', ...slots.map((slot) => slotTopics[slot])], owned: [] })
        const subscribedPartitions = partitions.filter(({ topic }) =>
          members.some(({ topics }) => topics.includes(topic)),
        )
        for (const [index, owned] of assignor(members, subscribedPartitions).entries()) members[index].owned = owned
      }
    }).toThrow(/exited with SIG/)
  })

  test('gets no slot with several subscribers from placement', async () => {
    expect(await runRebalances(assignor, directory, 2, 100)).toMatchObject({ contestedCount: 0, crashes: [] })
  })
})
