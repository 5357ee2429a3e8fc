import type { Serde, StreamsConfig } from 'millrace'
import { StreamLoader } from 'millrace/loader'
import { type PostgresSinkOptions, postgresSink } from 'millrace/loader/postgres'
import { Serdes } from 'millrace/serdes'
import { decisionSerde, rankingSerde } from './model.ts'

/** Creates a loader for each of the ledger's three output topics. Their tables are in the database at `connection`. */
export function createLoaders(config: StreamsConfig, connection: string): StreamLoader<string, any>[] {
  const { applicationId, bootstrapServers, sessionTimeoutMs } = config
  const createLoader = <V>(
    topic: string,
    valueDeserializer: Serde<V>,
    options: Omit<PostgresSinkOptions<string, V>, 'connection'>,
  ): StreamLoader<string, V> =>
    new StreamLoader(postgresSink({ ...options, connection }), {
      groupId: `${applicationId}.${topic}-loader`,
      topics: [`${applicationId}.${topic}`],
      bootstrapServers,
      sessionTimeoutMs,
      keyDeserializer: Serdes.string,
      valueDeserializer,
    })

  return [
    createLoader('balances', Serdes.bigint, {
      setup: 'CREATE TABLE IF NOT EXISTS balances (account text PRIMARY KEY, cents bigint NOT NULL)',
      table: 'balances',
      columns: ['account', 'cents'],
      upsertBy: ['account'],
      toRows: ({ key, value }) => ({ account: key, cents: value }),
    }),
    createLoader('decisions', decisionSerde, {
      setup: `CREATE TABLE IF NOT EXISTS decisions
        (id text PRIMARY KEY, payer text, merchant text, category text, cents bigint, status text)`,
      table: 'decisions',
      columns: ['id', 'payer', 'merchant', 'category', 'cents', 'status'],
      upsertBy: ['id'],
      toRows: ({ value }) => value,
    }),
    createLoader('top-merchants', rankingSerde, {
      setup: 'CREATE TABLE IF NOT EXISTS top_merchants (rank integer PRIMARY KEY, merchant text, cents bigint)',
      table: 'top_merchants',
      columns: ['rank', 'merchant', 'cents'],
      upsertBy: ['rank'],
      toRows: ({ value }) => value?.map((row, index) => ({ rank: index + 1, merchant: row.key, cents: row.value })),
    }),
  ]
}
