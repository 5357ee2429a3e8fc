import { isMainThread } from 'node:worker_threads'
import { ConfigError } from '#common'
import { requireBrokers } from './clients/connection.ts'
import type { ConnectionConfig } from './ports/connection-config.ts'
import type { KafkaPorts } from './ports/ports.ts'

/**
 * Returns the config's `ports` if it has any, and otherwise the ports of the built-in Kafka client. Nothing else loads
 * that client's native addon.
 *
 * @param config - The connection settings.
 * @throws ConfigError if `config` has neither `ports` nor brokers, or if the built-in client is opened in a worker thread.
 */
export async function openPorts(config: ConnectionConfig): Promise<KafkaPorts> {
  requireBrokers(config)
  if (config.ports) return config.ports
  // The addon of @confluentinc/kafka-javascript 1.11.1 is not context-aware, and aborts the process in a worker.
  if (!isMainThread) {
    const message = 'The Kafka client cannot run in a worker thread. Use the main thread, or a child process.'
    throw new ConfigError('INVALID_CONFIG', message)
  }
  const { createConfluentPorts } = await import('./confluent/ports.ts')
  return createConfluentPorts(config)
}
