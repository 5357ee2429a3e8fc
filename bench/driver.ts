// One unit test (start a driver with a persistent store, pipe 1,000 records, read them, close), here and in Java.
// Run: node bench/driver.ts [ROUNDS]. It exits with 1 if Millrace is not 5 times as fast.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { ContextualProcessor, type StreamRecord, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import { TopologyTestDriver } from 'millrace/testkit'
import { computeMedian } from './support/statistics.ts'
import { withTemporaryDirectory } from './support/stores.ts'

const RECORDS = 1000
const KEYS = 100
const TARGET_RATIO = 5

interface Round {
  readonly ms: number
  readonly checksum: number
}

const totals = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('totals'), Serdes.string, Serdes.long)

class Sum extends ContextualProcessor<string, number, string, number> {
  process(record: StreamRecord<string, number>): void {
    const store = this.context.getStateStore(totals)
    const total = (store.get(record.key) ?? 0) + record.value
    store.put(record.key, total)
    this.context.forward(record.withValue(total))
  }
}

function runMillrace(stateDir: string | undefined): Round {
  const start = performance.now()
  const { string, long } = Serdes
  const topology = new Topology()
    .addSource({ name: 'source', topics: ['in'], keyDeserializer: string, valueDeserializer: long, dropNulls: 'both' })
    .addProcessor({ name: 'sum', supplier: () => new Sum(), parents: ['source'], stores: [totals] })
    .addSink({ name: 'sink', topic: 'out', parents: ['sum'], keySerializer: string, valueSerializer: long })
  const driver = new TopologyTestDriver(topology, { stateDir })
  const input = driver.createInputTopic('in', string, long)
  for (let i = 0; i < RECORDS; i++) input.pipeInput(`key-${i % KEYS}`, i, i)
  const values = driver.createOutputTopic('out', string, long).readValuesToList()
  driver.close()
  return { checksum: values.reduce<number>((sum, value) => sum + value!, 0), ms: performance.now() - start }
}

function runJava(rounds: number, directory: string): Round[] {
  const resolvePath = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))
  const libs = execFileSync(resolvePath('../scripts/kafka'), ['libs'], { encoding: 'utf8' }).trim()
  const program = [resolvePath('java/DriverBench.java'), ...[rounds, RECORDS, KEYS].map(String)]
  const options = [`-Djava.io.tmpdir=${directory}`, '-cp', `${libs}/*`]
  const lines = execFileSync('java', [...options, ...program], { encoding: 'utf8', stdio: 'pipe' }).trim()
  return lines.split('\n').map((line) => ({ ms: Number(line.split(' ')[0]), checksum: Number(line.split(' ')[1]) }))
}

/** Excludes the first round, which loads code and a native library and is reported separately. */
function computeWarmMedianMs(rounds: Round[]): number {
  return computeMedian(rounds.slice(1).map(({ ms }) => ms))
}

function compareDrivers(rounds: number, directory: string): boolean {
  const runRounds = (stateDir?: string): Round[] => Array.from({ length: rounds }, () => runMillrace(stateDir))
  const results = {
    'Millrace, default': runRounds(),
    'Millrace, stateDir': runRounds(directory),
    Java: runJava(rounds, directory),
  }
  const checksums = new Set(
    Object.values(results).flatMap((driverRounds) => driverRounds.map(({ checksum }) => checksum)),
  )
  if (checksums.size !== 1) throw new Error(`The drivers' outputs differ: ${[...checksums].join(', ')}.`)
  const computeSpeedup = (driverRounds: Round[]): number =>
    computeWarmMedianMs(results.Java) / computeWarmMedianMs(driverRounds)
  for (const [name, driverRounds] of Object.entries(results)) {
    const times = `first ${driverRounds[0]!.ms.toFixed(0)} ms, then a median of ${computeWarmMedianMs(driverRounds).toFixed(1)} ms`
    console.log(
      `${name}: ${times}${name === 'Java' ? '' : `, ${computeSpeedup(driverRounds).toFixed(1)} times as fast as Java`}`,
    )
  }
  return computeSpeedup(results['Millrace, default']) >= TARGET_RATIO
}

const rounds = Number(process.argv[2] ?? 20)
if (!Number.isInteger(rounds) || rounds < 2 || rounds > 100) {
  console.error('ROUNDS must be an integer from 2 to 100.')
  process.exitCode = 2
} else if (!withTemporaryDirectory((directory) => compareDrivers(rounds, directory))) {
  console.error(`The target, ${TARGET_RATIO} times as fast, was missed.`)
  process.exitCode = 1
}
