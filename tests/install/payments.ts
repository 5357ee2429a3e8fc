import assert from 'node:assert/strict'
import { TestTopics, uniqueName } from '../support/topics.ts'

// Yarn starts slowly, and other projects are being installed meanwhile.
const OUTPUT_TIMEOUT_MS = 300_000

/** Produces two payments for a new application, and verifies the totals that it writes during `runApplication`. */
export async function verifyPaymentTotals(
  runApplication: (applicationId: string, totalsRead: Promise<unknown>) => Promise<unknown>,
): Promise<void> {
  assert.ok(process.env.KAFKA_BROKERS, 'KAFKA_BROKERS is not set. Run this through scripts/check-install.')
  const topics = new TestTopics(process.env.KAFKA_BROKERS)
  const id = uniqueName('installed')
  const [input, output] = await Promise.all([topics.create(`${id}-payments`), topics.create(`${id}-totals`)])
  await topics.produce(
    input,
    ['5', '7'].map((value) => ({ key: 'ann', value })),
  )
  const totals = topics.readUntil(output, 2, OUTPUT_TIMEOUT_MS)
  await runApplication(id, totals)
  assert.deepEqual(
    (await totals).map(({ value }) => String(value)),
    ['5', '12'],
  )
}
