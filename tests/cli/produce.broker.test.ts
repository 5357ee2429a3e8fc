import { randomBytes } from 'node:crypto'
import { inspect } from 'node:util'
import { DeliveryError, Producer, RecordHeaders } from 'millrace'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { expect, test } from 'vitest'
import { brokers, describeBroker, topics, uniqueName } from '../support/broker.ts'
import { createTempDirectory, getFixturePath, runCli } from './support.ts'

const { saveFile } = createTempDirectory()
const config = { bootstrapServers: brokers, logLevel: 'silent' }
const SMALL_RECORDS_ONLY = { 'max.message.bytes': '1000' }
const largeValue = randomBytes(4000).toString('hex')

const runProduce = (topic, lines) =>
  runCli(
    'produce',
    getFixturePath('payments-input.ts'),
    topic,
    saveFile(lines.join('\n')),
    '--bootstrap-servers',
    brokers,
  )

describeBroker('the producer', () => {
  test('partitions keys as murmur2 does, in order, through a full queue', async () => {
    const [topic, referenceTopic] = await Promise.all([1, 2].map(() => topics.create(uniqueName('produce'), 5)))
    const keys = Array.from({ length: 50 }, (_, index) => `key-${index}`)
    await topics.produce(
      referenceTopic,
      keys.map((key) => ({ key, value: '' })),
    )
    const serdes = new SerdeRegistry({ key: Serdes.string, value: Serdes.integer })
    {
      await using producer = await Producer.connect({
        ...config,
        serdes,
        producer: { 'queue.buffering.max.messages': 200 },
      })
      const output = await producer.openTopic(topic)
      for (let index = 0; index < 2000; index++) await output.send(keys[index % 50], index)
    }
    const records = await topics.readAll(topic)
    const getPartitions = (list) => new Set(list.map(({ key, partition }) => `${key}@${partition}`))
    expect(getPartitions(records)).toEqual(getPartitions(await topics.readAll(referenceTopic)))
    const values = records.filter(({ key }) => `${key}` === 'key-7').map(({ value }) => value.readInt32BE())
    expect([records.length, values]).toEqual([2000, Array.from({ length: 40 }, (_, index) => 7 + 50 * index)])
  })

  test('names an invalid record, and reports a failed delivery to every caller', async () => {
    const topic = await topics.create(uniqueName('produce'), 1, SMALL_RECORDS_ONLY)
    const producer = await Producer.connect(config)
    await expect(producer.openTopic(uniqueName('absent'))).rejects.toMatchObject({ code: 'MISSING_TOPIC' })
    await expect(producer.openTopic(topic)).rejects.toMatchObject({ code: 'MISSING_SERDE' })
    const output = await producer.openTopic(topic, Serdes.string, Serdes.string)
    await output.send('a', null, { headers: RecordHeaders.from([['h', 'v']]) })
    await expect(output.send('b', 5)).rejects.toThrow(/record number 2: The string serde cannot write/)
    await expect(output.send('b', undefined)).rejects.toThrow('Pass null for a tombstone')
    await producer.flush()
    await output.send('secret', largeValue)
    const [first, second] = await Promise.allSettled([producer.flush(), producer.flush()])
    expect(first.reason).toBeInstanceOf(DeliveryError)
    expect(second.reason).toBe(first.reason)
    expect(first.reason.getFailures().map(({ key }) => `${key}`)).toEqual(['secret'])
    expect(inspect(first.reason)).not.toContain('secret')
    await expect(output.send('c', 'x')).rejects.toBe(first.reason)
    await expect(producer.close()).rejects.toBe(first.reason)
    await expect(output.send('c', 'x')).rejects.toThrow('The producer is closed')
    expect(await topics.readAll(topic)).toMatchObject([{ value: null, headers: [{ h: Buffer.from('v') }] }])
  })
})

describeBroker('millrace produce', () => {
  test('sends nothing if a line is invalid, and otherwise every line exactly', async () => {
    const topic = await topics.create(uniqueName('produce'), 1, { 'retention.ms': '-1' })
    const validLine =
      '{"key":"a","value":{"id":1234567890123456789},"timestamp":"2025-01-01T00:00:00Z","headers":{"h":"v"}}'
    for (const [line, message] of [
      ['{"key":"a","value":', 'The line is not valid JSON'],
      ['{"key":"a","vaule":1}', 'Unknown property'],
      ['{"key":"a"}', 'The line must have "key" and "value"'],
      ['{"topic":"other","key":"a","value":1}', '"topic" must be'],
      ['{"key":1,"value":1}', 'The string serde cannot write'],
      ['{"key":"a","value":1,"timestamp":1.5}', 'The timestamp must be an integer'],
      ['{"key":"a","value":1,"headers":{"h":1}}', '"headers" must be'],
    ]) {
      const result = await runProduce(topic, [validLine, '', line])
      expect([result.code, result.err]).toEqual([2, expect.stringContaining(`line 3: ${message}`)])
    }
    const result = await runProduce(topic, [`\ufeff${validLine}\r`, JSON.stringify({ topic, key: null, value: null })])
    expect(result).toEqual({ code: 0, out: `Sent 2 records to ${topic}.\n`, err: '' })
    expect(await topics.readAll(topic)).toMatchObject([
      {
        value: Buffer.from('{"id":1234567890123456789}'),
        timestamp: Date.UTC(2025, 0),
        headers: [{ h: Buffer.from('v') }],
      },
      { key: null, value: null },
    ])
  })

  test('names the line that the broker rejects', async () => {
    const topic = await topics.create(uniqueName('produce'), 1, SMALL_RECORDS_ONLY)
    const result = await runProduce(topic, ['', JSON.stringify({ key: 'a', value: largeValue })])
    expect([result.code, result.err]).toEqual([1, expect.stringContaining('Failed lines: 2.')])
  })
})
