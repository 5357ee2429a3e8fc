// Injects a fault that prevents loading the native driver, opens readers, and prints their kinds and the warnings.
import assert from 'node:assert/strict'
import { createRequire } from 'node:module'
import type { ReaderKind } from 'millrace'
import { openPorts, silentLogger } from 'millrace/spi'

const [bootstrapServers, topic, fault] = process.argv.slice(2) as [string, string, string]
const require = createRequire(import.meta.url)
const client = require('@confluentinc/kafka-javascript')
const FAULTS: Record<string, () => void> = {
  platform: () => Object.defineProperty(process, 'arch', { value: 's390x' }),
  version: () => Object.assign(client, { librdkafkaVersion: '3.0.0' }),
  library: () => Object.assign(process, { dlopen: () => assert.fail('The addon is for another machine.') }),
  symbol() {
    const koffi = require('koffi')
    require.cache[require.resolve('koffi')]!.exports = { ...koffi, load: () => koffi.load(null) }
  },
}
FAULTS[fault]!()

const warnings: object[] = []
const logger = { ...silentLogger, warn: (fields: object) => void warnings.push(fields) }
const options = { clientId: 'test', groupId: topic, logger, requestTimeoutMs: 60_000 }
const openPortsWith = (reader?: ReaderKind): ReturnType<typeof openPorts> => openPorts({ bootstrapServers, reader })
const ports = await openPortsWith()
const readers = [
  await ports.reader(options),
  await ports.reader(options),
  await (await openPortsWith('binding')).reader(options),
]
readers[0]!.assign([{ topic, partition: 0, offset: 0 }])
let value: string | undefined
while (value === undefined) value = (await readers[0]!.poll(1000))[0]?.records[0]?.value?.toString()
await Promise.all(readers.map((reader) => reader.close()))
const loadError = await openPortsWith('native').catch(({ code, message }) => ({ code, message }))
console.log(JSON.stringify({ kinds: readers.map(({ kind }) => kind), value, warnings, loadError }))
