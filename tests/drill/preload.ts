import { promisify } from 'node:util'
import { loadKafkaClient, type TestTopics } from '../support/topics.ts'

const STORES = ['first-counts', 'second-counts']
const KEYS_PER_FLUSH = 100_000

/** Writes `keys` keys to the changelogs of an application that has never run, half to each store. */
export async function preloadChangelogs(
  address: string,
  topics: TestTopics,
  { applicationId, partitions, keys }: { applicationId: string; partitions: number; keys: number },
): Promise<void> {
  const changelogs = STORES.map((store) => `${applicationId}-${store}-changelog`)
  for (const topic of changelogs) await topics.create(topic, partitions, { 'cleanup.policy': 'compact' })
  const producer = new (loadKafkaClient().Producer)({
    'bootstrap.servers': address,
    'enable.idempotence': true,
    'queue.buffering.max.messages': 2 * KEYS_PER_FLUSH,
    log_level: 0,
  })
  await promisify(producer.connect).call(producer, {})
  const count = Buffer.from([0, 0, 0, 0, 0, 0, 0, 1])
  for (let key = 1; key <= keys; key++) {
    // Hash the key, because real keys do not arrive in the store's sort order.
    const hashedKey = (Math.imul(key, 0x9e3779b1) >>> 0).toString(16)
    producer.produce(changelogs[key % 2]!, (key >> 1) % partitions, count, `other-${hashedKey}`)
    if (key % KEYS_PER_FLUSH === 0 || key === keys) await promisify(producer.flush).call(producer, 120_000)
  }
  await new Promise((resolve) => producer.disconnect(resolve))
}
