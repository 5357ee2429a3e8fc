// A dead letter never exceeds the size limit, and its headers list what was truncated.
import { RecordHeaders, Topology } from 'millrace'
import { describe, expect, test } from 'vitest'
import { GUARANTEES, RuntimeFixture } from '../fixture.ts'

describe.each(GUARANTEES)('%s', (processingGuarantee) => {
  async function produceDeadLetter(record) {
    const fixture = new RuntimeFixture()
    fixture.cluster.deleteTopic('in')
    fixture.cluster.createTopic('in', { config: { 'max.message.bytes': '5000000' } })
    fixture.cluster.createTopic('dead')
    const deserialize = (bytes) => {
      if (String(bytes) === 'good') return 'good'
      throw new Error(`Unreadable: ${'?'.repeat(15_000)}`)
    }
    const topology = new Topology()
      .addSource({ name: 's', topics: ['in'], valueDeserializer: { deserialize } })
      .addSink('o', 'out', 's')
    await fixture.run(topology, {
      processingGuarantee,
      deserializationErrorHandler: 'continue',
      deadLetterTopic: 'dead',
    })
    fixture.cluster.produce('in', [record])
    await fixture.process('k=good')
    expect(fixture.read()).toBe('k=good')
    const [deadLetter, ...others] = fixture.cluster.read('dead')
    expect(others).toEqual([])
    const getHeader = (name) => deadLetter.headers.lastHeader(name)?.value.toString()
    expect(getHeader('__streams.errors.offset')).toBe('0')
    return { ...deadLetter, getHeader, cut: getHeader('__millrace.errors.cut') }
  }

  test("as a record nears the producer's limit, the error's texts are truncated first, and then its value", async () => {
    const truncatedParts = new Set()
    for (const size of [950_000, 980_000, 999_500, 1_030_000, 1_050_000]) {
      const { key, value, cut, getHeader } = await produceDeadLetter({ key: 'k', value: 'x'.repeat(size) })
      expect([String(key), getHeader('__streams.errors.message').slice(0, 10)]).toEqual(['k', 'Unreadable'])
      expect(cut?.includes(`value: kept ${value.length} of ${size} bytes`) ?? false).toBe(value.length < size)
      truncatedParts.add(cut?.split(':')[0])
    }
    expect([...truncatedParts]).toEqual([undefined, 'message', 'value'])
  })

  test('a key and headers are truncated too', async () => {
    const headers = RecordHeaders.from([['big', 'h'.repeat(1_500_000)]])
    const { key, value, cut } = await produceDeadLetter({ key: 'k'.repeat(1_200_000), value: 'bad', headers })
    expect(String(value)).toBe('bad')
    expect(cut).toContain(`key: kept ${key.length} of 1200000 bytes; headers: kept 0 of 1`)
  })
})
