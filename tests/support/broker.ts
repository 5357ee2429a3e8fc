// Shared helpers for tests on the real broker.
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { describe } from 'vitest'
import { ROOT } from './child.ts'
import { TestTopics } from './topics.ts'

export { type Child, spawnProgram } from './child.ts'
export { type BrokerProxy, startProxy } from './proxy.ts'
export { type ReadRecord, type TestRecord, uniqueName } from './topics.ts'
export { waitFor } from './wait.ts'

function findRunningBroker(): string {
  return spawnSync(join(ROOT, 'scripts', 'kafka'), ['address'], { encoding: 'utf8' }).stdout?.trim() ?? ''
}

/** The address in KAFKA_BROKERS, else that of the broker which `scripts/kafka start` started, else empty. */
export const brokers: string = process.env.KAFKA_BROKERS || findRunningBroker()

/** `describe`, skipped when there is no broker. */
export const describeBroker: ReturnType<typeof describe.skipIf> = describe.skipIf(brokers === '')

/** Creates, fills and reads that broker's topics. */
export const topics: TestTopics = new TestTopics(brokers)
