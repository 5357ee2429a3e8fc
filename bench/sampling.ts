// The CPU cost of sampling the time per node and the hot keys, in a task without Kafka, where its share is largest.
// One task alternates between batches with and without sampling, so both run the same compiled code under the same load.
// Both variants therefore pay for the countdown, and for one comparison per node.
// Run: node --conditions=millrace-source bench/sampling.ts [PAIRS]. It exits with 1 if a cost reaches 2%.
import { type Processor, type ProcessorContext, type StreamRecord, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { createTaskId, planTopology, resolveConfig, Task } from '../packages/core/src/internal.ts'
import type { TimeSampler } from '../packages/core/src/task/sampling/time-sampler.ts'
import type { RawRecord } from '../packages/kafka/src/index.ts'
import { computeMedian } from './support/statistics.ts'

const MAX_COST = 0.02
const BATCH_RECORDS = 2000
const WARM_UP_PAIRS = 150
const pairCount = Number(process.argv[2] ?? 2000)

class Forward implements Processor<unknown, unknown, unknown, unknown> {
  private context!: ProcessorContext<unknown, unknown>

  init(context: ProcessorContext<unknown, unknown>): void {
    this.context = context
  }

  process(record: StreamRecord<unknown, unknown>): void {
    this.context.forward(record.withValue(record.value))
  }
}

function createTask(processorCount: number, serde: any): Task {
  const { string } = Serdes
  let topology: Topology<any> = new Topology().addSource({
    name: 'n0',
    topics: ['in'],
    keyDeserializer: string,
    valueDeserializer: serde,
  })
  for (let index = 1; index <= processorCount; index++)
    topology = topology.addProcessor(`n${index}`, () => new Forward(), `n${index - 1}`)
  topology.addSink({
    name: 'out',
    topic: 'out',
    parents: [`n${processorCount}`],
    keySerializer: string,
    valueSerializer: serde,
  })
  const plan = planTopology(topology, { applicationId: 'bench' }).subtopologies[0]!
  const task = new Task({
    id: createTaskId(0, 0),
    plan,
    inputs: [{ source: plan.sources[0]!, topic: 'in', partition: 0, offset: 0 }],
    stores: new Map(),
    globalStores: new Map(),
    output: { partitionCount: () => 1, send() {}, hasRoom: () => true },
    config: resolveConfig({ applicationId: 'bench', logLevel: 'silent' }),
    wake() {},
  })
  task.start()
  return task
}

const getSum = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0)

/** Returns the median CPU time of a record without sampling, and the relative cost of sampling with two standard errors. */
function measureCost(task: Task): { recordNs: number; cost: number; margin: number } {
  const { sampler } = (task as unknown as { scope: { sampler: TimeSampler } }).scope
  const value = Buffer.from('{"account":"account-1234","cents":1250,"currency":"EUR"}')
  // Distinct keys are the worst case for the hot keys' summary.
  const keys = Array.from({ length: BATCH_RECORDS }, (_, index) => Buffer.from(`key-${index}`))
  let position = 0
  const runBatch = (isSampled: boolean): number => {
    const records = keys.map((key) => ({ key, value, offset: position++, timestamp: position }) as RawRecord)
    task.addBatch({ topic: 'in', partition: 0, records, position, lag: 0 })
    const { countdown } = sampler
    if (!isSampled) sampler.countdown = 3 * BATCH_RECORDS
    const startUsage = process.cpuUsage()
    const processedCount = task.process(BATCH_RECORDS)
    const { user, system } = process.cpuUsage(startUsage)
    if (!isSampled) sampler.countdown = countdown
    if (processedCount !== BATCH_RECORDS) throw task.failure ?? new Error(`Processed only ${processedCount} records.`)
    return user + system
  }
  const pairs = Array.from({ length: WARM_UP_PAIRS + pairCount }, () => {
    // Without a random order, garbage collections could coincide with one variant.
    const isSampledFirst = Math.random() < 0.5
    const [first, second] = [runBatch(isSampledFirst), runBatch(!isSampledFirst)]
    return isSampledFirst ? { sampled: first, plain: second } : { sampled: second, plain: first }
  }).slice(WARM_UP_PAIRS)
  const ratios = pairs.map(({ sampled, plain }) => sampled / plain).sort((a, b) => a - b)
  // A median would miss samples that occur in under half of the batches. Trimming removes full garbage collections.
  const trimmedRatios = ratios.slice(0.05 * pairCount, 0.95 * pairCount).map(Math.log)
  const mean = getSum(trimmedRatios) / trimmedRatios.length
  const variance = getSum(trimmedRatios.map((ratio) => (ratio - mean) ** 2)) / trimmedRatios.length
  return {
    margin: 2 * Math.sqrt(variance / trimmedRatios.length),
    recordNs: (1000 * computeMedian(pairs.map(({ plain }) => plain))) / BATCH_RECORDS,
    cost: Math.expm1(mean),
  }
}

for (const [name, task] of Object.entries({
  '1 processor, text': createTask(1, Serdes.string),
  '10 processors, text': createTask(10, Serdes.string),
  '3 processors, JSON': createTask(3, Serdes.json()),
})) {
  const { recordNs, cost, margin } = measureCost(task)
  console.log(
    `${name}: ${recordNs.toFixed(0)} ns of CPU per record, and sampling adds ${(100 * cost).toFixed(2)}% ± ${(100 * margin).toFixed(2)}`,
  )
  if (!(cost < MAX_COST)) process.exitCode = 1
}
