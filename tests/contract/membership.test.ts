import { setTimeout as delay } from 'node:timers/promises'
import { expect } from 'vitest'
import { waitFor } from '../support/broker.ts'
import { describeContract, RecordingListener, sendValues } from './fixture.ts'

const SHORT_SESSION = { sessionTimeoutMs: 3000 }

describeContract('Membership', (test, hasOptionalMethods) => {
  test('moves only the partitions that must move', async ({ fixture }) => {
    const topic = await fixture.createTopic(4)
    const first = await fixture.join(topic)
    await first.listener.waitForPartitionCount(4)
    const second = await fixture.join(topic)
    await second.listener.waitForPartitionCount(2)
    expect(first.listener.getPartitions('revoked')).toEqual([...second.listener.owned].sort())
    await second.member.close()
    await first.listener.waitForPartitionCount(4)
    expect(first.listener.getPartitions('revoked')).toHaveLength(2)
    expect(first.listener.events.at(-1)[0]).toBe('assigned')
    expect(second.listener.getPartitions('revoked')).toEqual([])
  })

  test('blocks the rebalance until a revoke has finished, and commits meanwhile', async ({ fixture }) => {
    const topic = await fixture.createTopic(2)
    const otherListener = new RecordingListener()
    let otherPartitionCount: number | undefined
    class SlowListener extends RecordingListener {
      override async revoked(partitions) {
        // Longer than the session timeout: the member must stay in the group while the listener is pending.
        await delay(SHORT_SESSION.sessionTimeoutMs + 500)
        await member.commit(partitions.map((partition) => ({ ...partition, offset: 7 })))
        otherPartitionCount = otherListener.owned.size
        super.revoked(partitions)
      }
    }
    const { member, listener } = await fixture.join(topic, SHORT_SESSION, new SlowListener())
    await listener.waitForPartitionCount(2)
    const second = await fixture.join(topic, {}, otherListener)
    await otherListener.waitForPartitionCount(1)
    expect([otherPartitionCount, listener.getPartitions('lost'), listener.failure]).toEqual([0, [], undefined])
    const committed = await second.member.committed([0, 1].map((partition) => ({ topic, partition })))
    expect(committed.filter(Boolean)).toMatchObject([{ offset: 7 }])
  })

  test('commits offsets of any topic, with their metadata, in order', async ({ fixture }) => {
    const [assignmentTopic, topic] = await Promise.all([fixture.createTopic(), fixture.createTopic(4)])
    const { member, listener } = await fixture.join(assignmentTopic)
    await listener.waitForPartitionCount(1)
    const offsets = [
      { topic, partition: 2, offset: 2 ** 40, metadata: 'AgAAAAAAAAPo' },
      { topic: assignmentTopic, partition: 0, offset: 0 },
      { topic, partition: 0, offset: 5, metadata: 'ends in é' },
    ]
    await Promise.all([member.commit([{ topic, partition: 0, offset: 99 }]), member.commit(offsets)])
    const partitions = [...offsets, { topic, partition: 3 }].map(({ topic, partition }) => ({ topic, partition }))
    expect(await member.committed(partitions)).toEqual([...offsets, undefined])
  })

  test('commits without subscribing only while the group is empty', async ({ fixture }) => {
    const [topic, nonMember] = await Promise.all([fixture.createTopic(), fixture.openMember()])
    await nonMember.commit([{ topic, partition: 0, offset: 1 }])
    await (await fixture.join(topic)).listener.waitForPartitionCount(1)
    await expect(nonMember.commit([{ topic, partition: 0, offset: 2 }])).rejects.toMatchObject({ kind: 'rebalance' })
    expect(await nonMember.committed([{ topic, partition: 0 }])).toMatchObject([{ offset: 1 }])
  })

  test('does not return an offset that an open transaction may replace', async ({ fixture }) => {
    const [topic, writer, nonMember] = await Promise.all([
      fixture.createTopic(),
      fixture.openTransactionalWriter(),
      fixture.openMember(),
    ])
    const { member, listener } = await fixture.join(topic)
    await listener.waitForPartitionCount(1)
    await member.commit([{ topic, partition: 0, offset: 1 }])
    await writer.sendOffsets([{ topic, partition: 0, offset: 2 }], member)
    const pendingOffsets = nonMember.committed([{ topic, partition: 0 }])
    expect(await Promise.race([pendingOffsets, delay(1500, 'waiting')])).toBe('waiting')
    await writer.commitTransaction()
    expect(await pendingOffsets).toMatchObject([{ offset: 2 }])
  })

  if (hasOptionalMethods) {
    test('lets the admin read the last committed offsets during a transaction', async ({ fixture }) => {
      const admin = await fixture.getAdmin()
      const [topic, writer] = await Promise.all([fixture.createTopic(2), fixture.openTransactionalWriter()])
      const { member, listener } = await fixture.join(topic)
      await listener.waitForPartitionCount(2)
      const committed = { topic, partition: 0, offset: 1, metadata: 'AgAAAAAAAAPo' }
      await member.commit([committed])
      await writer.sendOffsets([{ topic, partition: 0, offset: 2 }], member)
      const partitions = [1, 0].map((partition) => ({ topic, partition }))
      expect(await admin.lastCommittedOffsets(fixture.groupId, partitions)).toEqual([undefined, committed])
      await writer.commitTransaction()
    })
  }

  test('fences an evicted member in plain and transactional commits, and lets it rejoin', async ({ fixture }) => {
    const [assignmentTopic, data, writer, faulty] = await Promise.all([
      fixture.createTopic(),
      fixture.createTopic(),
      fixture.openTransactionalWriter(),
      fixture.createFaultyPorts(),
    ])
    let release: () => void
    class BlockingListener extends RecordingListener {
      override lost(partitions) {
        super.lost(partitions)
        return new Promise<void>((resolve) => {
          release = resolve
        })
      }
    }
    const zombie = await fixture.join(assignmentTopic, SHORT_SESSION, new BlockingListener(), faulty.ports)
    await zombie.listener.waitForPartitionCount(1)
    sendValues(writer, data, ['zombie'])
    faulty.isolate()
    const successor = await fixture.join(assignmentTopic)
    await successor.listener.waitForPartitionCount(1)

    // Its writer still reaches the cluster.
    const offsets = [{ topic: data, partition: 0, offset: 9 }]
    await expect(writer.sendOffsets(offsets, zombie.member)).rejects.toMatchObject({ kind: 'rebalance' })
    await expect(writer.commitTransaction()).rejects.toMatchObject({ name: 'KafkaError' })
    await writer.abortTransaction()
    faulty.heal()
    await zombie.listener.waitForPartitionCount(0)
    expect([zombie.member.isLost(), zombie.listener.getPartitions('lost')]).toEqual([true, [`${assignmentTopic}:0`]])
    await expect(zombie.member.commit(offsets)).rejects.toMatchObject({ kind: 'rebalance' })
    expect(await successor.member.committed(offsets)).toEqual([undefined])
    expect(await fixture.readRecords(data)).toEqual([])

    release()
    await successor.member.close()
    await zombie.listener.waitForPartitionCount(1)
    expect(zombie.member.isLost()).toBe(false)
    await zombie.member.commit(offsets)
  })

  test('follows a new subscription, and a topic that grows', async ({ fixture }) => {
    const [before, after] = await Promise.all([fixture.createTopic(2), fixture.createTopic(1)])
    const { member, listener } = await fixture.join(before, SHORT_SESSION)
    await listener.waitForPartitionCount(2)
    member.subscribe([after], listener)
    await listener.waitForPartitionCount(1)
    await (await fixture.getAdmin()).growTopic(after, 2)
    await listener.waitForPartitionCount(2)
    expect([...listener.owned]).toEqual([`${after}:0`, `${after}:1`])
  })

  test('keeps the partitions of a static member that restarts, and frees them when it leaves', async ({ fixture }) => {
    const topic = await fixture.createTopic(2)
    const otherMember = await fixture.join(topic)
    await otherMember.listener.waitForPartitionCount(2)
    const staticOptions = { instanceId: 'static-1', sessionTimeoutMs: 300_000, maxPollIntervalMs: 300_000 }
    const before = await fixture.join(topic, staticOptions)
    await before.listener.waitForPartitionCount(1)
    await before.member.close({ leaveGroup: false })
    const after = await fixture.join(topic, staticOptions)
    await after.listener.waitForPartitionCount(1)
    expect(after.listener.owned).toEqual(before.listener.owned)
    expect(otherMember.listener.getPartitions('assigned')).toHaveLength(2)
    await after.member.close({ leaveGroup: true })
    await otherMember.listener.waitForPartitionCount(2)
  })

  test('fails a member whose static id another has taken', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const first = await fixture.join(topic, { instanceId: 'twin' })
    await first.listener.waitForPartitionCount(1)
    await (await fixture.join(topic, { instanceId: 'twin' })).listener.waitForPartitionCount(1)
    expect(await waitFor('the failure', () => first.listener.failure)).toMatchObject({ name: 'KafkaError' })
    expect(first.member.isLost()).toBe(true)
  })

  class FailingListener extends RecordingListener {
    override assigned(partitions) {
      super.assigned(partitions)
      throw new Error('The listener fails.')
    }
  }
  test.for([RecordingListener, FailingListener])(
    'leaves the group when it closes without a partition (%#)',
    async (Listener, { fixture }) => {
      const topic = await fixture.createTopic(1)
      const owner = await fixture.join(topic)
      await owner.listener.waitForPartitionCount(1)
      const idle = await fixture.join(topic, { sessionTimeoutMs: 300_000, maxPollIntervalMs: 300_000 }, new Listener())
      await waitFor('its empty assignment', () => idle.listener.events.length > 0)
      expect(idle.listener.owned.size).toBe(0)
      await idle.member.close({ leaveGroup: false })
      await owner.member.close()
      await (await fixture.join(topic)).listener.waitForPartitionCount(1)
    },
  )

  test('closes while its listener is pending', async ({ fixture }) => {
    class PendingListener extends RecordingListener {
      override assigned(partitions) {
        super.assigned(partitions)
        return new Promise<void>(() => {})
      }
    }
    const topic = await fixture.createTopic()
    const { member, listener } = await fixture.join(
      topic,
      { sessionTimeoutMs: 300_000, maxPollIntervalMs: 300_000 },
      new PendingListener(),
    )
    await listener.waitForPartitionCount(1)
    await member.close()
    await (await fixture.join(topic)).listener.waitForPartitionCount(1)
    expect(listener.events).toHaveLength(1)
  })
})
