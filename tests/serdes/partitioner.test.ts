import { Serdes } from 'millrace/serdes'
import { murmur2, partitionForKey } from 'millrace/spi'
import { expect, test } from 'vitest'

const serializeKey = (text: string) => Serdes.string.serialize(text, undefined as never)!

test('keys that other clients have misplaced go where Java sends them', () => {
  expect(murmur2(serializeKey('100:48069')) & 0x7fffffff).toBe(1009543857)
  expect(partitionForKey(serializeKey('100:48069'), 12)).toBe(9)
  expect(partitionForKey(serializeKey('wu'), 10)).toBe(0)
})

test('a negative hash is masked, not read as unsigned or negated', () => {
  const hash = murmur2(serializeKey('foobar'))
  expect(hash).toBe(-790332482)
  expect(partitionForKey(serializeKey('foobar'), 7)).toBe(0)
  expect([(hash >>> 0) % 7, -hash % 7]).not.toContain(0)
})
