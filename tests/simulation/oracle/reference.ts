import type { StreamsConfig } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { buildTopology } from '../graph/graph.ts'
import { RELEASE_INTERVAL_MS } from '../graph/processors.ts'
import { START_MS } from '../inputs.ts'
import type { Scenario } from '../scenario.ts'
import { DEAD_LETTERS, Drops, type Outcome, readState, readTopics } from './outcome.ts'

/** The message of the errors whose records are rolled back. */
export const REJECTED = 'rejected'

/** Skips poison records and records that cannot be deserialized. Any other failure restarts its task. */
export const HANDLERS: Omit<Partial<StreamsConfig>, 'clock'> = {
  deadLetterTopic: DEAD_LETTERS,
  deserializationErrorHandler: 'continue',
  processingErrorHandler: (error) => {
    const { message } = error as Error
    if (message === REJECTED) return 'rollback'
    return /^poison at/.test(message) ? 'continue' : 'fail'
  },
}

/** Runs the scenario's graph in the test driver: one record at a time, with synchronous calls and no faults. */
export async function runSynchronously({ steps, settings, inputs }: Scenario): Promise<Outcome> {
  const drops = new Drops()
  const topology = buildTopology(steps, {
    throwIfFailureInjected: () => {},
    isStuck: () => false,
    wrapStore: (builder) => builder,
    onDropped: drops.add,
  })
  const sourceTopics = steps.flatMap(({ topics = [] }) => topics)
  const partitions = Object.fromEntries(sourceTopics.map((topic) => [topic, settings.partitions]))
  const driver = new TopologyTestDriver(topology, { ...HANDLERS, partitions, initialWallClockTimeMs: START_MS })
  try {
    const { string, lossyString } = Serdes
    const writers = new Map(sourceTopics.map((topic) => [topic, driver.createInputTopic(topic, string, string)]))
    for (const { topic, ...record } of [...inputs.before, ...inputs.during]) await writers.get(topic)!.pipeInput(record)
    for (const step of steps) if (step.dependsOn === 'delay') await driver.advanceWallClockTime(RELEASE_INTERVAL_MS)
    const written = driver.producedTopicNames()
    const topics = readTopics(steps, (topic) =>
      written.has(topic) ? driver.createOutputTopic(topic, lossyString, lossyString).readRecordsToList() : [],
    )
    return { ...topics, drops, state: readState(topology, (store) => [driver.store(store)]) }
  } finally {
    await driver.close()
  }
}
