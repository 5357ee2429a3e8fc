import { RecordHeaders } from 'millrace'
import { expect } from 'vitest'
import { uniqueName, waitFor } from '../support/broker.ts'
import { createNumberStrings, describeContract, getValues, OPTIONS, sendValues } from './fixture.ts'

const NO_HEADERS = RecordHeaders.empty
const SMALL_RECORDS = { 'max.message.bytes': '1000' }
const recordError = expect.objectContaining({ name: 'KafkaError', kind: 'record' })

describeContract('Writer', (test) => {
  test('keeps null and empty keys and values apart, also when it writes what was read', async ({ fixture }) => {
    const [topic, copy, writer] = await Promise.all([
      fixture.createTopic(),
      fixture.createTopic(),
      fixture.openWriter(),
    ])
    const empty = Buffer.alloc(0)
    const pairs = [
      [empty, null],
      [null, empty],
      [Buffer.from(''), new Uint8Array(0)],
      [Buffer.from([0, 1, 0]), new Uint8Array([255, 0])],
    ]
    const expected = pairs.map((pair) => pair.map((bytes) => bytes && Buffer.from(bytes)))
    for (const [key, value] of pairs) writer.send(topic, 0, key, value, 1, NO_HEADERS)
    await writer.flush()
    for (const { key, value } of await fixture.readRecords(topic)) writer.send(copy, 0, key, value, 1, NO_HEADERS)
    await writer.flush()
    expect((await fixture.readRecords(copy)).map(({ key, value }) => [key, value])).toEqual(expected)
  })

  test('keeps timestamps and headers, and copies the bytes', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openWriter()])
    const headers = RecordHeaders.from([
      ['b', Buffer.from([0, 200])],
      ['7', 'number'],
      ['b', ''],
      ['__proto__', 'odd'],
      ['', 'unnamed'],
      ['é', 'accent'],
    ])
    const value = Buffer.from('before')
    writer.send(topic, 0, null, value, 1_700_000_000_123, headers)
    value.write('after!')
    writer.send(topic, 0, null, null, 1, NO_HEADERS)
    await writer.flush()
    const [first, second] = await fixture.readRecords(topic)
    expect([String(first.value), first.timestamp, second.timestamp]).toEqual(['before', 1_700_000_000_123, 1])
    expect(first.headers.toArray()).toEqual(headers.toArray())
    expect(second.headers).toBeUndefined()
  })

  test('writes a null header value exactly, or rejects the record', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openWriter()])
    const headers = NO_HEADERS.add('null', null).add('empty', '')
    const checkRecord = () => writer.check(topic, null, null, 1, headers)
    const sendRecord = () => writer.send(topic, 0, null, null, 1, headers)
    for (const call of [checkRecord, sendRecord]) {
      if (writer.writesNullHeaderValues) call()
      else expect(call).toThrow(recordError)
    }
    await writer.flush()
    const writtenHeaders = (await fixture.readRecords(topic)).map((record) => record.headers.toArray())
    expect(writtenHeaders).toEqual(writer.writesNullHeaderValues ? [headers.toArray()] : [])
  })

  test('synchronously rejects a record that it cannot write unchanged, and sends nothing', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openWriter()])
    expect(() => writer.send(topic, 0, null, null, 0, NO_HEADERS)).toThrow(recordError)
    expect(() => writer.send(topic, 0, null, Buffer.alloc(5_000_000), 1, NO_HEADERS)).toThrow(recordError)
    sendValues(writer, topic, ['fine'])
    await writer.flush()
    expect(getValues(await fixture.readRecords(topic))).toEqual(['fine'])
  })

  test('chooses a partition for a record without one', async ({ fixture }) => {
    const [topic, writer, admin] = await Promise.all([fixture.createTopic(2), fixture.openWriter(), fixture.getAdmin()])
    sendValues(writer, topic, createNumberStrings(10), -1)
    await writer.flush()
    const endOffsets = await admin.endOffsets([0, 1].map((partition) => ({ topic, partition })))
    expect(endOffsets[0] + endOffsets[1]).toBe(10)
  })

  test('fails a flush for a record that the topic rejects, once', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(1, SMALL_RECORDS), fixture.openWriter()])
    sendValues(writer, topic, ['x'.repeat(2000)])
    await waitFor('the failure', () => writer.hasFailures())
    await expect(writer.flush()).rejects.toMatchObject({ kind: 'record', topic, partition: 0 })
    expect(writer.hasFailures()).toBe(false)
    sendValues(writer, topic, ['small'])
    await writer.flush()
    expect(getValues(await fixture.readRecords(topic))).toEqual(['small'])
  })

  test('reports every failure to the same flush, however many', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(1, SMALL_RECORDS), fixture.openWriter()])
    for (const count of [1, 1, 1, 750]) {
      const keys = createNumberStrings(count)
      for (const key of keys) writer.send(topic, 0, Buffer.from(key), Buffer.alloc(1100), 1, NO_HEADERS)
      const failed: string[] = []
      await writer.flush(({ key, value }) => failed.push(`${key}:${value.length}`) > 0)
      expect(failed.sort()).toEqual(keys.map((key) => `${key}:1100`).sort())
    }
  })

  test('checks a record as it would on sending, and sends nothing', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openWriter()])
    const topicRecordError = expect.objectContaining({ kind: 'record', topic })
    writer.check(topic, null, Buffer.alloc(1_048_512), 1, NO_HEADERS)
    expect(() => writer.check(topic, null, Buffer.alloc(1_048_513), 1, NO_HEADERS)).toThrow(topicRecordError)
    expect(() => writer.check(topic, null, null, 0, NO_HEADERS)).toThrow(topicRecordError)
    await writer.flush()
    expect(await (await fixture.getAdmin()).endOffsets([{ topic, partition: 0 }])).toEqual([0])
  })

  test('writes the largest record that a topic takes by default, also among others', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openWriter()])
    const key = Buffer.alloc(20_000)
    const sizes = [10, 1_028_512, 900_000, 100_000, 1_028_512, 1_028_512, 10]
    for (const size of sizes) writer.send(topic, 0, key, Buffer.alloc(size), 1, NO_HEADERS)
    const tooLarge = expect.objectContaining({ kind: 'record', message: expect.stringMatching(/too large/) })
    expect(() => writer.send(topic, 0, key, Buffer.alloc(1_028_513), 1, NO_HEADERS)).toThrow(tooLarge)
    await writer.flush()
    expect((await fixture.readRecords(topic)).map(({ value }) => value.length)).toEqual(sizes)
  })

  test('accepts more records while hasRoom() is false, and keeps the order', async ({ fixture }) => {
    const [topic, faulty] = await Promise.all([fixture.createTopic(), fixture.createFaultyPorts()])
    const writer = await fixture.trackClient(faulty.ports.writer(OPTIONS))
    faulty.isolate()
    let count = 0
    while (writer.hasRoom() && count < 1_000_000) sendValues(writer, topic, [String(count++)])
    expect(writer.hasRoom()).toBe(false)
    sendValues(writer, topic, [String(count++)])
    faulty.heal()
    await writer.waitForRoom()
    expect(writer.hasRoom()).toBe(true)
    await writer.flush()
    expect(getValues(await fixture.readRecords(topic)).join()).toBe(createNumberStrings(count).join())
  })

  test('commits records and offsets together, and aborts them together', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openTransactionalWriter()])
    const { member, listener } = await fixture.join(topic)
    await listener.waitForPartitionCount(1)
    const createOffset = (offset: number) => ({ topic, partition: 0, offset, metadata: `at ${offset}` })
    sendValues(writer, topic, ['a'])
    await writer.sendOffsets([createOffset(1)], member)
    await writer.commitTransaction()
    sendValues(writer, topic, ['b'])
    await writer.sendOffsets([createOffset(2)], member)
    await writer.abortTransaction()
    expect(await member.committed([{ topic, partition: 0 }])).toEqual([createOffset(1)])
    await writer.abortTransaction()
    await writer.commitTransaction()
    sendValues(writer, topic, ['c'])
    await writer.commitTransaction()
    expect(getValues(await fixture.readRecords(topic))).toEqual(['a', 'c'])
  })

  test('cannot commit after a failed record, and works again after the abort', async ({ fixture }) => {
    const [topic, small, writer] = await Promise.all([
      fixture.createTopic(),
      fixture.createTopic(1, SMALL_RECORDS),
      fixture.openTransactionalWriter(),
    ])
    sendValues(writer, topic, ['doomed'])
    await writer.flush()
    sendValues(writer, small, ['x'.repeat(2000)])
    await expect(writer.flush()).rejects.toMatchObject({ kind: 'record', topic: small })
    await expect(writer.commitTransaction()).rejects.toMatchObject({ kind: 'abortable' })
    await writer.abortTransaction()
    expect(writer.hasFailures()).toBe(false)
    sendValues(writer, topic, ['fine'])
    await writer.commitTransaction()
    expect(getValues(await fixture.readRecords(topic))).toEqual(['fine'])
  })

  test('is fenced by a successor, which ends its transaction', async ({ fixture }) => {
    const id = uniqueName('writer')
    const [topic, zombie] = await Promise.all([fixture.createTopic(), fixture.openTransactionalWriter(id, 600_000)])
    sendValues(zombie, topic, ['zombie'])
    await zombie.flush()
    const successor = await fixture.openTransactionalWriter(id)
    await expect(zombie.commitTransaction()).rejects.toMatchObject({ kind: 'fenced' })
    expect(() => sendValues(zombie, topic, ['late'])).toThrow(expect.objectContaining({ kind: 'fenced' }))
    sendValues(successor, topic, ['successor'])
    await successor.commitTransaction()
    expect(getValues(await fixture.readRecords(topic))).toEqual(['successor'])
  })

  test('cannot commit a transaction that has timed out', async ({ fixture }) => {
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openTransactionalWriter(undefined, 4000)])
    sendValues(writer, topic, ['slow'])
    await writer.flush()
    expect(await fixture.readRecords(topic)).toEqual([])
    await expect(writer.commitTransaction()).rejects.toMatchObject({ kind: expect.stringMatching(/fenced|abortable/) })
  })

  test('does not commit on close', async ({ fixture }) => {
    const id = uniqueName('writer')
    const [topic, writer] = await Promise.all([fixture.createTopic(), fixture.openTransactionalWriter(id)])
    sendValues(writer, topic, ['open'])
    await writer.flush()
    await writer.close()
    expect(() => sendValues(writer, topic, ['late'])).toThrow(expect.objectContaining({ name: 'KafkaError' }))
    await fixture.openTransactionalWriter(id)
    expect(await fixture.readRecords(topic)).toEqual([])
  })
})
