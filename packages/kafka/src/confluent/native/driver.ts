import { readFileSync } from 'node:fs'
import client from '@confluentinc/kafka-javascript'
import { requireFrom } from '#common'
import type { Driver } from '../driver.ts'
import { NativeAdmin } from './admin.ts'
import { EVENT, NativeClient } from './client.ts'
import { Librdkafka } from './librdkafka.ts'
import { NativeMember } from './member.ts'
import { NativeProducer } from './producer.ts'
import { NativeSource } from './source.ts'

/** Both are 64-bit and little-endian, and agree on the structs and flags that are used. */
const SUPPORTED_PLATFORMS = ['linux-x64', 'linux-arm64']
/** librdkafka keeps its ABI within a major version. */
const SUPPORTED_VERSION = /^2\./

/** Returns the paths of the client's addon that are mapped into this process, for any install or bundle layout. */
function findLoadedAddons(): string[] {
  return [...new Set(readFileSync('/proc/self/maps', 'utf8').match(/\/.*\/confluent-kafka-javascript\.node$/gm))]
}

/** Loads the librdkafka that the binding uses, whether it is linked statically or dynamically. */
function loadLibrary(): Librdkafka {
  const platform = `${process.platform}-${process.arch}`
  if (!SUPPORTED_PLATFORMS.includes(platform)) throw new Error(`Unsupported platform ${platform}.`)
  const version = client.librdkafkaVersion
  if (!SUPPORTED_VERSION.test(version))
    throw new Error(`Unsupported librdkafka ${version}; the native driver requires 2.x.`)
  const koffi = requireFrom(import.meta.url)('koffi')
  for (const file of findLoadedAddons()) {
    const candidate = new Librdkafka(koffi, file)
    if (candidate.c.version() === version) return candidate
  }
  throw new Error(`No addon with librdkafka ${version} is listed in /proc/self/maps.`)
}

/** Creates the driver on librdkafka's C API. Throws if the platform or the library does not support it. */
export function loadNativeDriver(): Driver {
  const library = loadLibrary()
  // Unlike Node.js's exit, `_exit` joins no thread. It does not return, so the later listeners are called here.
  function forceExit(): void {
    const exitCode = Number(process.exitCode ?? 0)
    const listeners = process.listeners('exit')
    try {
      for (const listener of listeners.slice(listeners.indexOf(forceExit) + 1)) listener.call(process, exitCode)
    } finally {
      library.c.exit(Number(process.exitCode ?? exitCode))
    }
  }
  return {
    kind: 'native',
    createAdmin: (connection) => NativeAdmin.create(library, connection),
    openProducer: async (connection) =>
      new NativeProducer(
        await NativeClient.open(library, connection, { type: 'producer', events: EVENT.deliveryReport }),
      ),
    openMember: async (connection) =>
      new NativeMember(await NativeClient.open(library, connection, { type: 'consumer', events: EVENT.rebalance })),
    openSource: async (connection) =>
      new NativeSource(await NativeClient.open(library, connection, { type: 'consumer' })),
    forceExit,
  }
}
