// The application of the savepoint drill. The `millrace` command loads it.
import type { StreamsConfig, Topology } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'

const { DRILL_STORE = 'balances', DRILL_OUTPUT = 'results', DRILL_STATE_DIR, DRILL_CHECKPOINT_MS } = process.env
const SERDES = [Serdes.string, Serdes.string] as const

/** A balance depends on the order of its payments. Merchants' totals pass through a repartition topic. */
export function topology(): Topology {
  const builder = new StreamsBuilder()
  builder
    .stream('payments', ...SERDES)
    .groupByKey()
    .aggregate(
      DRILL_STORE,
      Serdes.string,
      () => '0/0',
      (_account, amount, balance) => {
        const [count, checksum] = balance.split('/').map(Number) as [number, number]
        return `${count + 1}/${(checksum * 31 + Number(amount)) % 1_000_003}`
      },
    )
    .toStream()
    .to(DRILL_OUTPUT, ...SERDES)
  builder
    .stream('sales', ...SERDES)
    .groupBy((_account, sale) => sale?.split(':')[0], ...SERDES)
    .aggregate(
      'totals',
      Serdes.string,
      () => '0',
      (_merchant, sale, total) => `${Number(total) + Number(sale.split(':')[1])}`,
    )
    .toStream()
    .to(DRILL_OUTPUT, ...SERDES)
  return builder.build()
}

export const config: Partial<StreamsConfig> = {
  stateDir: DRILL_STATE_DIR,
  checkpointIntervalMs: DRILL_CHECKPOINT_MS ? Number(DRILL_CHECKPOINT_MS) : undefined,
  metadataRefreshMs: 1000,
}
