import { execFileSync, spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { partitionKey, type TopicPartition } from 'millrace/spi'

const require = createRequire(new URL('../../packages/kafka/', import.meta.url))
const CLIENT_DIRECTORY = dirname(require.resolve('@confluentinc/kafka-javascript/package.json'))
const STATIC_LIBRARY = join(CLIENT_DIRECTORY, 'build/deps/librdkafka-static.a')

/** Whether the Kafka client was built from source, which leaves the static library that contains the assignor. */
export const HAS_STATIC_LIBRARY: boolean = existsSync(STATIC_LIBRARY)

/** One member's input to the assignor. */
export interface Subscription {
  readonly topics: readonly string[]
  readonly owned: readonly TopicPartition[]
}

/** Returns each member's partitions after one cooperative rebalance. Throws if the assignor crashes. */
export type Assignor = (members: readonly Subscription[], partitions: readonly TopicPartition[]) => TopicPartition[][]

/** Compiles `assign.c` into `outputDirectory`, and returns an assignor that runs it in a child process. */
export function buildAssignor(outputDirectory: string): Assignor {
  const executable = join(outputDirectory, 'assign')
  // librdkafka's headers include `../config.h`, which the client's build deletes. No structure used here depends on it.
  const includeDirectory = join(outputDirectory, 'include')
  mkdirSync(includeDirectory)
  writeFileSync(join(outputDirectory, 'config.h'), '')
  execFileSync('gcc', [
    ...['-std=gnu23', '-w', `-I${includeDirectory}`, `-I${join(CLIENT_DIRECTORY, 'deps/librdkafka/src')}`],
    ...[join(import.meta.dirname, 'assign.c'), STATIC_LIBRARY, '-lm', '-o', executable],
    // The assignor calls none of librdkafka's TLS and compression dependencies.
    ...['-no-pie', '-Wl,--unresolved-symbols=ignore-all'],
  ])
  return (members, partitions) => runAssignor(executable, members, partitions)
}

const formatList = (items: readonly string[]): string => [items.length, ...items].join(' ')

function runAssignor(
  executable: string,
  members: readonly Subscription[],
  partitions: readonly TopicPartition[],
): TopicPartition[][] {
  if (partitions.length === 0) return members.map(() => [])
  const topics = [...Map.groupBy(partitions, ({ topic }) => topic)].map(([topic, { length }]) => `${topic} ${length}`)
  const memberLines = members.map(
    ({ topics, owned }) =>
      `${formatList(topics)} ${formatList(owned.map(({ topic, partition }) => `${topic} ${partition}`))}\n`,
  )
  const input = `${formatList(topics)}\n${formatList(memberLines)}`
  // These settings make glibc overwrite freed memory, so that a use after free does not go unnoticed.
  const env = { GLIBC_TUNABLES: 'glibc.malloc.tcache_count=0:glibc.malloc.perturb=165' }
  const { status, signal, stdout } = spawnSync(executable, { input, env, encoding: 'utf8' })
  if (status !== 0) throw new Error(`The assignor exited with ${signal ?? status}. Its input was:\n${input}`)

  const owners = new Map(members.flatMap(({ owned }, index) => owned.map((item) => [partitionKey(item), index])))
  const assignments = members.map((): TopicPartition[] => [])
  for (const [, index, topic, partition] of stdout.matchAll(/^(\d+) (\S+) (\d+)$/gm)) {
    const assigned = { topic: topic!, partition: Number(partition) }
    // Under the cooperative protocol, a partition stays unassigned until its previous owner has revoked it.
    if ((owners.get(partitionKey(assigned)) ?? Number(index)) === Number(index))
      assignments[Number(index)]!.push(assigned)
  }
  return assignments
}
