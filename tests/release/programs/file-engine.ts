import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { StoreEngine, StoreEngineContext } from 'millrace/stores'

/** A custom store engine. Millrace encodes its keys and values, so they are a stored format too. */
export function createFileEngine({ directory }: StoreEngineContext): StoreEngine {
  mkdirSync(directory!, { recursive: true })
  const file = join(directory!, 'engine.json')
  const readEntries = (): Map<string, string> => new Map(existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : [])
  const decodeHex = (hex: string): Buffer => Buffer.from(hex, 'hex')
  let entries = readEntries()
  const commit = (): void => writeFileSync(file, JSON.stringify([...entries]))
  return {
    get: (key) => (entries.has(key.toString('hex')) ? decodeHex(entries.get(key.toString('hex'))!) : null),
    put: (key, value) => void entries.set(key.toString('hex'), value.toString('hex')),
    delete: (key) => void entries.delete(key.toString('hex')),
    scan({ from, to, limit, reverse }) {
      const keys = [...entries.keys()].filter((key) => key >= from.toString('hex') && key < to.toString('hex')).sort()
      if (reverse) keys.reverse()
      return keys.slice(0, limit).map((key) => [decodeHex(key), decodeHex(entries.get(key)!)] as const)
    },
    commit,
    rollback(): void {
      entries = readEntries()
    },
    wipe(): void {
      entries.clear()
      commit()
    },
    close(): void {},
  }
}
