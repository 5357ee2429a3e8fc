// The CPU time of each stateful operator of the DSL, as a ratio to a plain count. Its tasks run on real store files
// and without Kafka, with a commit every 20,000 records and a checkpoint every 200,000.
//   node --conditions=millrace-source bench/operators.ts [RECORDS] [OPERATOR...]
// The environment variable SCALE multiplies the numbers of keys, distinct values and records.
import assert from 'node:assert/strict'
import { JoinWindows, type KStream, SessionWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { CacheBudget } from 'millrace/spi'
import { createTaskId, planTopology, resolveConfig, Task } from '#core/internal'
import { openStore, withTemporaryDirectory } from './support/stores.ts'

const SCALE = Number(process.env.SCALE ?? 1)
const KEYS = 10_000 * SCALE
const BATCH_RECORDS = 1000
const COMMIT_RECORDS = 20_000
const CHECKPOINT_RECORDS = 200_000
/** The maximum CPU time relative to a plain count. A join writes and scans, and has more output than input. */
const MAX_RATIO = 6
/** The same for an operator that includes a table, a repartition and an index. */
const MAX_REPARTITIONED_RATIO = 12
const REPARTITIONED_OPERATORS = ['deduplicate', 'top-n', 'top-n-grouped', 'table-by']

const { string } = Serdes
type Stream = KStream<string, string>
type Operator = (left: Stream, right: Stream, builder: StreamsBuilder) => KStream<any, any, any>

const joinOptions = { name: 'j', leftSerde: string, rightSerde: string }
const joinWindows = JoinWindows.ofTimeDifferenceWithNoGrace(KEYS)
const pickFirst = (left: string | null, right: string | null): string => left ?? right!

const TOP_TEN = { limit: 10, score: (value: string) => Number(value.slice(-6)) }

const OPERATORS: Record<string, Operator> = {
  count: (left, right) => left.merge(right).groupByKey().count('c').toStream(),
  window: (left, right) =>
    left.merge(right).groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(50_000)).count('c').toStream(),
  session: (left, right) =>
    left.merge(right).groupByKey().windowedBy(SessionWindows.ofInactivityGapWithNoGrace(KEYS)).count('c').toStream(),
  versioned: (left, right) => left.merge(right).toTable('t', string, { historyRetentionMs: 50_000 }).toStream(),
  suppress: (left, right) =>
    left.merge(right).toTable('t', string).suppress('s', string, { until: 'timeLimit', timeLimitMs: KEYS }).toStream(),
  join: (left, right) => left.join(right, pickFirst, joinWindows, joinOptions),
  'outer-join': (left, right) => left.outerJoin(right, pickFirst, joinWindows, joinOptions),
  deduplicate: (left, right) => left.merge(right).deduplicate('d', string, { id: (value) => value, periodMs: KEYS }),
  'deduplicate-per-key': (left, right) =>
    left.merge(right).deduplicate('d', string, { id: (value) => value, periodMs: KEYS, perKey: true }),
  'late-records': (left, right) => {
    const group = left.merge(right).groupByKey()
    const windows = TimeWindows.ofSizeWithNoGrace(50_000)
    return group
      .windowedBy(windows, { lateRecords: (late) => late.to('late', string, string) })
      .count('c')
      .toStream()
  },
  'top-n': (left, right) => left.merge(right).toTable('t', string).topN('n', string, TOP_TEN).toStream(),
  'top-n-grouped': (left, right) =>
    left
      .merge(right)
      .toTable('t', string)
      .topN('n', string, { ...TOP_TEN, groupBy: (_, key) => key.slice(-2), groupSerde: string })
      .toStream(),
  'table-by': (left, right, builder) => {
    for (const stream of [left, right]) stream.foreach(() => {})
    const [first, second] = ['left', 'right'].map((topic) =>
      builder.tableBy(topic, topic, string, string, (_, key) => `by-${key}`, string).toStream(),
    )
    return first!.merge(second!)
  },
}

interface InputRecord {
  readonly offset: number
  readonly key: Buffer
  readonly value: Buffer
  readonly timestamp: number
}

/** Opens one task for each sub-topology. `queues` has the unread records of each input topic. */
function openTasks(operator: Operator, directory: string, sent: { records: number }) {
  const builder = new StreamsBuilder()
  const input = (topic: string): Stream => builder.stream(topic, string, string, { dropNulls: 'both' })
  const nullSerializer = { serialize: () => null }
  operator(input('left'), input('right'), builder).to('out', nullSerializer, nullSerializer)
  const config = resolveConfig({ applicationId: 'bench', logLevel: 'silent' })
  const budget = new CacheBudget(config.cacheMaxBytes)
  const queues = new Map<string, { records: InputRecord[]; position: number }>()
  const send = (topic: string, _partition: number, key: any, value: any, timestamp: number): void => {
    sent.records++
    const queue = queues.get(topic)
    queue?.records.push({ offset: queue.position++, key: Buffer.from(key), value: Buffer.from(value), timestamp })
  }
  const tasks = planTopology(builder.build(), config).subtopologies.map((plan, index) => {
    const stores = new Map(
      plan.stores.map(({ name, builder }) => [name, openStore(builder, budget, directory).managed]),
    )
    const inputs = plan.sources.map((source) => ({
      source,
      topic: (source.topics as string[])[0]!,
      partition: 0,
      offset: 0,
    }))
    for (const { topic } of inputs) queues.set(topic, { records: [], position: 0 })
    const output = { partitionCount: () => 1, send, hasRoom: () => true }
    const task = new Task({
      id: createTaskId(index, 0),
      plan,
      inputs,
      stores,
      globalStores: new Map(),
      output,
      config,
      wake: () => {},
    })
    task.prepare()
    task.start()
    return { task, topics: inputs.map(({ topic }) => topic), stores: [...stores.values()] }
  })
  return { tasks, queues }
}

/** Returns the microseconds of CPU time for each record. */
function measureCpuMicros(operator: Operator, records: number, directory: string): number {
  const sent = { records: 0 }
  const { tasks, queues } = openTasks(operator, directory, sent)
  const keys = Array.from({ length: KEYS }, (_, index) => Buffer.from(`key-${index}`))
  const values = Array.from({ length: 10 * KEYS + 3 }, (_, index) =>
    Buffer.from(`24 characters and ${100_000 + index}`),
  )
  const startMs = Date.now() - records
  const startCpu = process.cpuUsage()
  for (let processedCount = 0, random = 1; processedCount < records;) {
    for (let index = 0; index < BATCH_RECORDS; index++) {
      random = (random * 48271) % 0x7fffffff
      const queue = queues.get(index % 2 === 0 ? 'left' : 'right')!
      const [key, value] = [keys[random % KEYS]!, values[random % values.length]!]
      queue.records.push({ offset: queue.position++, key, value, timestamp: startMs + processedCount + index })
    }
    processedCount += BATCH_RECORDS
    for (const { task, topics, stores } of tasks) {
      for (const topic of topics) {
        const queue = queues.get(topic)!
        task.addBatch({ topic, partition: 0, records: queue.records.splice(0), position: queue.position, lag: 0 })
      }
      while (task.process(BATCH_RECORDS) > 0);
      assert.ifError(task.failure)
      if (processedCount % COMMIT_RECORDS !== 0) continue
      task.expire()
      task.drainChangelogs()
      if (processedCount % CHECKPOINT_RECORDS !== 0) continue
      for (const store of stores) store.commit({ changelogId: 'changelog', offset: processedCount, caughtUpAtMs: 0 })
    }
  }
  const { user, system } = process.cpuUsage(startCpu)
  for (const store of tasks.flatMap(({ stores }) => stores)) store.close()
  const resultCount =
    sent.records -
    [...queues].reduce((sum, [topic, { position }]) => sum + (topic.endsWith('-repartition') ? position : 0), 0)
  assert(
    sent.records > records / 2 && resultCount > 0,
    `The operator wrote only ${sent.records} records for ${records} inputs.`,
  )
  return (user + system) / records
}

const records = Number(process.argv[2] ?? 1_000_000) * SCALE
const names = process.argv.length > 3 ? process.argv.slice(3) : Object.keys(OPERATORS).slice(1)
assert(
  records >= COMMIT_RECORDS && names.every((name) => Object.hasOwn(OPERATORS, name)),
  'See the usage in this file.',
)
const measureOperator = (name: string): number =>
  withTemporaryDirectory((directory) => measureCpuMicros(OPERATORS[name]!, records, directory))
const countCost = measureOperator('count')
console.log(`count: ${countCost.toFixed(2)} µs of CPU a record`)
for (const name of names) {
  const cost = measureOperator(name)
  console.log(`${name}: ${cost.toFixed(2)} µs, ${(cost / countCost).toFixed(1)} x count`)
  if (cost / countCost > (REPARTITIONED_OPERATORS.includes(name) ? MAX_REPARTITIONED_RATIO : MAX_RATIO))
    process.exitCode = 1
}
