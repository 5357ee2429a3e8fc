import type { MillraceError, StreamsConfig, Topology } from 'millrace'
import { type QueryableTable, StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import {
  accountKeySerde,
  accountSerde,
  calculateFee,
  type Decision,
  decisionSerde,
  FEE_ACCOUNT,
  paymentSerde,
  rankingSerde,
} from './model.ts'
import { createRiskClient, type RiskService, RiskServiceUnavailable } from './risk.ts'

const { string, bigint } = Serdes
const DEDUPLICATION_PERIOD_MS = 7 * 86_400_000
const HOLD_SCORE = 80

/** The ledger's topology, and the handles of the tables that its HTTP API reads. */
export interface Ledger {
  readonly topology: Topology
  readonly balances: QueryableTable<string, bigint>
  readonly decisions: QueryableTable<string, Decision>
}

/** Builds the ledger. The names of its topics start with `name` and a dot. */
export function createLedger(name: string, scorePayments: RiskService): Ledger {
  const builder = new StreamsBuilder()

  // Debezium keys a row by its primary key, but a payment refers to the account's number.
  const accounts = builder.tableBy(
    `${name}.public.accounts`,
    'accounts',
    accountKeySerde,
    accountSerde,
    (account) => account.number,
    string,
  )

  const decided = builder
    .stream(`${name}.payments`, string, paymentSerde, { dropNulls: 'values' })
    .deduplicate('seen-payments', paymentSerde, { id: (payment) => payment.id, periodMs: DEDUPLICATION_PERIOD_MS })
    .selectKey((_, payment) => payment.payer)
    .repartition('by-payer', string, paymentSerde)
    .leftJoin(accounts, (payment, account) => ({
      payment,
      isAllowed: account !== null && !account.is_frozen && payment.cents <= account.limit_cents,
    }))
    .mapValuesBatched(
      async (checks, _, signal) => {
        const scores = await scorePayments(
          checks.map(({ payment }) => payment),
          signal,
        )
        return checks.map(({ payment, isAllowed }, index): Decision | Error => {
          const score = scores[index]
          if (!isAllowed) return { ...payment, status: 'declined' }
          if (typeof score !== 'number') return new Error('The payment has no risk score.')
          return { ...payment, status: score < HOLD_SCORE ? 'approved' : 'held' }
        })
      },
      {
        maxSize: 100,
        rateLimit: { calls: 20 },
        pause: {
          when: (error) => error instanceof RiskServiceUnavailable || (error as MillraceError).code === 'CALL_TIMEOUT',
        },
      },
    )

  const decisions = decided
    .selectKey((_, decision) => decision.id)
    .repartition('by-id', string, decisionSerde)
    .toTable('decisions', decisionSerde, { indexes: { byStatus: ({ payer, status }) => [payer, status] } })
  decisions.toStream().to(`${name}.decisions`, string, decisionSerde)

  const approved = decided.filter((_, { status }) => status === 'approved')
  const balances = approved
    .flatMap(function* (_, payment): Generator<[string, bigint]> {
      yield [payment.payer, -payment.cents]
      // If this throws, 'rollback' discards the debit and the decision.
      const fee = calculateFee(payment)
      yield [payment.merchant, payment.cents - fee]
      yield [FEE_ACCOUNT, fee]
    })
    .repartition('postings', string, bigint)
    .groupByKey()
    .reduce('balances', bigint, (balance, cents) => balance + cents)
  balances.toStream().to(`${name}.balances`, string, bigint)

  approved
    .groupBy((_, payment) => payment.merchant, string, decisionSerde)
    .aggregate(
      'sales',
      bigint,
      () => 0n,
      (_, payment, total) => total + payment.cents,
    )
    .topN('top-merchants', bigint, { limit: 10, score: (cents) => cents })
    .toStream()
    .to(`${name}.top-merchants`, string, rankingSerde)

  return { topology: builder.build(), balances: balances.queryable(), decisions: decisions.queryable() }
}

const { LEDGER_NAME = 'ledger', KAFKA_BROKERS = 'localhost:9092', RISK_URL = 'http://127.0.0.1:8090' } = process.env

// The `millrace` commands read the exports `topology` and `config`.
export const ledger: Ledger = createLedger(LEDGER_NAME, createRiskClient(RISK_URL))
export const topology: Topology = ledger.topology
export const config: StreamsConfig = {
  applicationId: LEDGER_NAME,
  bootstrapServers: KAFKA_BROKERS,
  deadLetterTopic: `${LEDGER_NAME}.dead-letters`,
  deserializationErrorHandler: 'continue',
  // A store entry that cannot be read is no fault of the payment.
  processingErrorHandler: (error) => ((error as MillraceError).code === 'UNREADABLE_STORE_ENTRY' ? 'fail' : 'rollback'),
}
