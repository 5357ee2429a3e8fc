import { expect } from 'vitest'
import { createNumberStrings, describeContract, getRecords, getValues, pollUntil, sendValues } from './fixture.ts'

describeContract('Reader', (test) => {
  test('reads each partition from its offset, in order, to lag 0', async ({ fixture }) => {
    const values = createNumberStrings(5000)
    const topic = await fixture.createFilledTopic(values, values)
    const reader = await fixture.openReader()
    reader.assign([
      { topic, partition: 0, offset: 0 },
      { topic, partition: 1, offset: 4990 },
    ])
    const completedPartitions = new Set<number>()
    const batches = await pollUntil(
      reader,
      ({ partition, lag }) => lag === 0 && completedPartitions.add(partition).size === 2,
    )
    expect(getValues(getRecords(batches.filter(({ partition }) => partition === 0)))).toEqual(values)
    expect(getValues(getRecords(batches.filter(({ partition }) => partition === 1)))).toEqual(values.slice(4990))
    for (const { position, lag } of batches) expect(position + lag).toBe(5000)
  })

  test('reports an empty partition, and then what is added', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const [reader, writer] = await Promise.all([fixture.openReader(), fixture.openWriter()])
    reader.assign([{ topic, partition: 0, offset: 0 }])
    expect(await pollUntil(reader, () => true)).toEqual([{ topic, partition: 0, records: [], position: 0, lag: 0 }])
    expect(await reader.poll(20)).toEqual([])
    sendValues(writer, topic, ['a'])
    expect(getValues(getRecords(await pollUntil(reader, ({ position }) => position === 1)))).toEqual(['a'])
  })

  test('returns no records from before a seek, in either direction', async ({ fixture }) => {
    const topic = await fixture.createFilledTopic(createNumberStrings(20_000))
    const reader = await fixture.openReader()
    for (const offset of [0, 15_000, 3, 19_999, 7000, 0]) {
      reader.assign([{ topic, partition: 0, offset }])
      const [batch] = await pollUntil(reader, ({ records }) => records.length > 0)
      expect(batch.records[0].offset).toBe(offset)
      expect(batch.position).toBe(offset + batch.records.length)
    }
  })

  test('applies a seek and an unassign to a poll that is in progress', async ({ fixture }) => {
    const topic = await fixture.createFilledTopic(createNumberStrings(10), createNumberStrings(10))
    const reader = await fixture.openReader()
    reader.assign([0, 1].map((partition) => ({ topic, partition, offset: 10 })))
    const seenPartitions = new Set<number>()
    await pollUntil(reader, ({ partition }) => seenPartitions.add(partition).size === 2)
    const polling = pollUntil(reader, ({ records }) => records.length > 0)
    reader.assign([0, 1].map((partition) => ({ topic, partition, offset: 0 })))
    reader.assign([{ topic, partition: 0, offset: 8 }])
    reader.unassign([1, 5].map((partition) => ({ topic, partition })))
    const batches = await polling
    expect(batches).not.toEqual([])
    if (batches.at(-1).position < 10) batches.push(...(await pollUntil(reader, ({ position }) => position === 10)))
    expect(batches.map(({ partition }) => partition)).not.toContain(1)
    expect(getValues(getRecords(batches))).toEqual(['8', '9'])
  })

  test('loses and repeats nothing across pauses', async ({ fixture }) => {
    const values = createNumberStrings(8000)
    const topic = await fixture.createFilledTopic(values)
    const partitions = [{ topic, partition: 0 }]
    const reader = await fixture.openReader()
    reader.assign([{ topic, partition: 0, offset: 0 }])
    const read: string[] = []
    while (read.length < values.length) {
      reader.pause(partitions)
      expect(getRecords(await reader.poll(10))).toEqual([])
      reader.resume(partitions)
      read.push(...getValues(getRecords(await pollUntil(reader, ({ records }) => records.length > 0))))
    }
    expect(read).toEqual(values)
  })

  test('unpauses a partition that is assigned again', async ({ fixture }) => {
    const topic = await fixture.createFilledTopic(['a', 'b'])
    const reader = await fixture.openReader()
    reader.assign([{ topic, partition: 0, offset: 0 }])
    reader.pause([{ topic, partition: 0 }])
    reader.unassign([{ topic, partition: 0 }])
    reader.assign([{ topic, partition: 0, offset: 1 }])
    expect(getValues(getRecords(await pollUntil(reader, ({ lag }) => lag === 0)))).toEqual(['b'])
  })

  test('passes markers and aborted records, and has no lag behind an open transaction', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const [writer, reader] = await Promise.all([fixture.openTransactionalWriter(), fixture.openReader()])
    sendValues(writer, topic, ['committed'])
    await writer.commitTransaction()
    sendValues(writer, topic, ['aborted'])
    await writer.flush()
    await writer.abortTransaction()
    sendValues(writer, topic, ['open'])
    await writer.flush()
    reader.assign([{ topic, partition: 0, offset: 0 }])
    const batches = await pollUntil(reader, ({ position, lag }) => position === 4 && lag === 0)
    expect(getValues(getRecords(batches))).toEqual(['committed'])

    // Only a marker is left to read from here.
    reader.assign([{ topic, partition: 0, offset: 3 }])
    expect(getRecords(await pollUntil(reader, ({ position, lag }) => position === 4 && lag === 0))).toEqual([])
    await writer.commitTransaction()
    const remainingBatches = await pollUntil(reader, ({ position, lag }) => position === 6 && lag === 0)
    expect(getValues(getRecords(remainingBatches))).toEqual(['open'])
  })

  test('waits, in range, at an offset behind an open transaction', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const [writer, reader] = await Promise.all([fixture.openTransactionalWriter(), fixture.openReader()])
    sendValues(writer, topic, ['a', 'b'])
    await writer.flush()
    reader.assign([{ topic, partition: 0, offset: 1 }])
    expect(await pollUntil(reader, ({ lag }) => lag === 0)).toEqual([
      { topic, partition: 0, records: [], position: 1, lag: 0 },
    ])
    await writer.commitTransaction()
    expect(getValues(getRecords(await pollUntil(reader, ({ position }) => position === 3)))).toEqual(['b'])
  })

  test('reports offsets before the start and past the end, amid the records of another partition', async ({
    fixture,
  }) => {
    const topic = await fixture.createFilledTopic(
      createNumberStrings(20_000),
      createNumberStrings(5),
      createNumberStrings(5),
    )
    await (await fixture.getAdmin()).deleteRecords([{ topic, partition: 1, offset: 3 }])
    const reader = await fixture.openReader()
    reader.assign([0, 1, 6].map((offset, partition) => ({ topic, partition, offset })))
    const completedPartitions = new Set<number>()
    const batches = await pollUntil(
      reader,
      ({ partition, lag, outOfRange }) => (lag === 0 || outOfRange) && completedPartitions.add(partition).size === 3,
    )
    const outOfRangePositions = batches
      .filter(({ outOfRange }) => outOfRange)
      .map(({ partition, position }) => [partition, position])
    expect(outOfRangePositions.sort()).toEqual([
      [1, 1],
      [2, 6],
    ])
    expect(getRecords(batches)).toHaveLength(20_000)
    reader.assign([{ topic, partition: 1, offset: 3 }])
    expect(getValues(getRecords(await pollUntil(reader, ({ position }) => position === 5)))).toEqual(['3', '4'])
  })

  test('reads and writes a partition that was added after the clients first used the topic', async ({ fixture }) => {
    const topic = await fixture.createTopic()
    const [writer, reader] = await Promise.all([fixture.openWriter(), fixture.openReader()])
    sendValues(writer, topic, ['old'])
    reader.assign([{ topic, partition: 0, offset: 0 }])
    await pollUntil(reader, ({ position }) => position === 1)
    await (await fixture.getAdmin()).growTopic(topic, 2)
    sendValues(writer, topic, ['new'], 1)
    await writer.flush()
    reader.assign([{ topic, partition: 1, offset: 0 }])
    expect(getValues(getRecords(await pollUntil(reader, ({ records }) => records.length > 0)))).toEqual(['new'])
  })

  test('ends a poll on close', async ({ fixture }) => {
    const reader = await fixture.openReader()
    const polling = reader.poll(600_000)
    await reader.close()
    expect(await polling).toEqual([])
  })
})
