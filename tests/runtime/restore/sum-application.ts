import type { KeyValueStore, Topology } from 'millrace'
import type { InProcessCluster } from 'millrace/testkit'
import {
  buildPipeline,
  CHANGELOG,
  createProcessor,
  createTextStore,
  type RuntimeFixture,
  type TestInstance,
} from '../fixture.ts'

type Settings = Parameters<RuntimeFixture['create']>[1]

export const DAY_MS = 86_400_000

/** Adds up each key's values in the store `counts`, and forwards the sum. The value `delete` deletes the sum. */
export function buildSumTopology(): Topology {
  const supplier = createProcessor((record, context) => {
    const sums = context.getStateStore<KeyValueStore<string, string>>('counts')
    const sum = record.value === 'delete' ? null : String(Number(sums.get(record.key)) + Number(record.value))
    sums.put(record.key, sum)
    context.forward(record.withValue(sum))
  })
  return buildPipeline(supplier, createTextStore())
}

/** Runs an instance until it has committed `records`, and closes it. */
export async function sumAndClose(fixture: RuntimeFixture, records: string, settings?: Settings): Promise<void> {
  const app = await fixture.run(buildSumTopology(), settings)
  await fixture.process(records)
  await app.close()
}

/** Starts an instance whose handler restarts every failed task, and returns the error that stops it nevertheless. */
export async function runUntilStopped(
  fixture: RuntimeFixture,
  settings?: Settings,
  topology: Topology = buildSumTopology(),
): Promise<unknown> {
  const app = fixture.create(topology, settings)
  app.streams.setUncaughtExceptionHandler(() => 'restart_task')
  await app.start().catch(() => {})
  return app.waitForFailure()
}

/** Starts an instance, and returns it once it has committed all input. */
export async function runUntilCaughtUp(fixture: RuntimeFixture, settings?: Settings): Promise<TestInstance> {
  const app = await fixture.run(buildSumTopology(), settings)
  await fixture.waitUntilCaughtUp()
  return app
}

/** Deletes the changelog's records below `offset`, as a temporary change of its `cleanup.policy` would. */
export function deleteChangelogRecords(cluster: InProcessCluster, offset: number, partition = 0): void {
  const policy = cluster.topics().get(CHANGELOG)!.config['cleanup.policy']!
  cluster.alterTopicConfig(CHANGELOG, { 'cleanup.policy': 'delete' })
  cluster.deleteRecords(CHANGELOG, partition, offset)
  cluster.alterTopicConfig(CHANGELOG, { 'cleanup.policy': policy })
}
