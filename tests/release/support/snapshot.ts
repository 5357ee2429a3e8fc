// JSON snapshots of Kafka and of a directory. Uses only public entry points, so that it also runs on a release.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib'
import { RecordHeaders } from 'millrace'
import { type Admin, type CommittedOffset, type KafkaPorts, silentLogger, type TopicPartition } from 'millrace/spi'
import type { InProcessCluster } from 'millrace/testkit'

const CLIENT = { clientId: 'release', logger: silentLogger, requestTimeoutMs: 60_000 }

/** Bytes as Latin-1 text, which is lossless and keeps ASCII readable. */
type Bytes = string | null
type SavedRecord = [offset: number, timestamp: number, key: Bytes, value: Bytes, headers: [string, Bytes][]]

interface SavedPartition {
  readonly start: number
  readonly end: number
  readonly records: SavedRecord[]
}

interface SavedTopic {
  readonly name: string
  readonly id: string
  readonly config: Readonly<Record<string, string>>
  readonly partitions: SavedPartition[]
}

/** All topics, and the offsets of one group. */
export interface SavedKafka {
  readonly topics: SavedTopic[]
  readonly offsets: CommittedOffset[]
}

/** Each file's path, and its contents in Brotli and Base64. */
export type SavedDirectory = Record<string, string>

const toLatin1 = (bytes: Buffer | null): Bytes => bytes?.toString('latin1') ?? null
const fromLatin1 = (text: Bytes): Buffer | null => (text === null ? null : Buffer.from(text, 'latin1'))

/** Returns the relative paths of all files under `directory`, sorted. */
export function listFiles(directory: string): string[] {
  const paths = readdirSync(directory, { recursive: true }) as string[]
  return paths.filter((path) => statSync(join(directory, path)).isFile()).sort()
}

export function saveDirectory(directory: string): SavedDirectory {
  const packed = (path: string): string => brotliCompressSync(readFileSync(join(directory, path))).toString('base64')
  return Object.fromEntries(listFiles(directory).map((path) => [path, packed(path)]))
}

export function loadDirectory(saved: SavedDirectory, directory: string): void {
  for (const [path, packed] of Object.entries(saved)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true })
    writeFileSync(join(directory, path), brotliDecompressSync(Buffer.from(packed, 'base64')))
  }
}

export async function saveKafka(cluster: InProcessCluster, groupId: string): Promise<SavedKafka> {
  const admin = await cluster.connect().admin(CLIENT)
  const topics: SavedTopic[] = []
  for (const [name, { config, partitions: count }] of cluster.topics()) {
    const topicPartitions = Array.from({ length: count }, (_, partition) => ({ topic: name, partition }))
    const [starts, ends] = [await admin.startOffsets(topicPartitions), await admin.endOffsets(topicPartitions)]
    const partitions = topicPartitions.map(({ partition }) => ({
      start: starts[partition]!,
      end: ends[partition]!,
      records: cluster.read(name, { partition }).map(({ offset, timestamp, key, value, headers }): SavedRecord => {
        const savedHeaders = headers.toArray().map((header): [string, Bytes] => [header.key, toLatin1(header.value)])
        return [offset, timestamp, toLatin1(key), toLatin1(value), savedHeaders]
      }),
    }))
    topics.push({ name, id: (await admin.describeTopics([name])).get(name)!.id, config, partitions })
  }
  await admin.close()
  return { topics, offsets: cluster.committedOffsets(groupId) }
}

/** A broker writes a transaction marker only after it responds to the commit, so this polls the end offset. */
async function assertEndOffset(admin: Admin, topicPartition: TopicPartition, end: number): Promise<void> {
  for (const deadline = Date.now() + CLIENT.requestTimeoutMs; ;) {
    const [actual] = await admin.endOffsets([topicPartition], 'uncommitted')
    if (actual === end) return
    if (actual !== end - 1 || Date.now() > deadline) {
      throw new Error(`${topicPartition.topic}-${topicPartition.partition} has end offset ${actual}; expected ${end}.`)
    }
  }
}

/** Populates an empty cluster. Records keep their offsets, which store files and committed offsets reference. */
export async function loadKafka({ topics, offsets }: SavedKafka, ports: KafkaPorts, groupId: string): Promise<void> {
  const admin = await ports.admin(CLIENT)
  const plainWriter = await ports.writer(CLIENT)
  const transactionalWriter = await ports.writer({
    ...CLIENT,
    transaction: { id: `${groupId}-load`, timeoutMs: 60_000 },
  })
  for (const { name: topic, config, partitions } of topics) {
    await admin.createTopic({ name: topic, partitionCount: partitions.length, config })
    for (const [partition, { start, end, records }] of partitions.entries()) {
      for (let purged = 0; purged < start; purged++)
        plainWriter.send(topic, partition, null, null, 1, RecordHeaders.empty)
      await plainWriter.flush()
      if (start > 0) await admin.deleteRecords([{ topic, partition, offset: start }])
      for (const [index, [offset, timestamp, key, value, headers]] of records.entries()) {
        // Each gap in the offsets is a transaction marker. Records after the last marker are not transactional.
        const isTransactional = end - offset > records.length - index
        const writer = isTransactional ? transactionalWriter : plainWriter
        const pairs = headers.map(([name, bytes]) => [name, fromLatin1(bytes)] as const)
        writer.send(topic, partition, fromLatin1(key), fromLatin1(value), timestamp, RecordHeaders.from(pairs))
        if (isTransactional && records[index + 1]?.[0] !== offset + 1) await writer.commitTransaction()
      }
      await plainWriter.flush()
      await assertEndOffset(admin, { topic, partition }, end)
    }
  }
  const member = await ports.membership({ ...CLIENT, groupId, sessionTimeoutMs: 45_000, maxPollIntervalMs: 300_000 })
  if (offsets.length > 0) await member.commit(offsets)
  for (const client of [member, transactionalWriter, plainWriter, admin]) await client.close()
}

/** Returns a proxy of `target` whose methods are overridden by `replacements`. */
export function overrideMethods<T extends object>(target: T, replacements: Partial<T>): T {
  return new Proxy(target, {
    get(_, name) {
      const member = Reflect.get(replacements, name) ?? Reflect.get(target, name)
      return typeof member === 'function' ? member.bind(target) : member
    },
  })
}

/** Wraps `ports` to report the saved topic ids. A cluster generates new ids, which would invalidate store files. */
export function withSavedIds(ports: KafkaPorts, { topics }: SavedKafka): KafkaPorts {
  const ids = new Map(topics.map(({ name, id }) => [name, id]))
  const overrideTopicIds = (admin: Admin): Admin =>
    overrideMethods(admin, {
      async describeTopics(names) {
        const actual = [...(await admin.describeTopics(names))]
        return new Map(actual.map(([name, info]) => [name, { ...info, id: ids.get(name) ?? info.id }]))
      },
    })
  return overrideMethods(ports, { admin: async (options) => overrideTopicIds(await ports.admin(options)) })
}
