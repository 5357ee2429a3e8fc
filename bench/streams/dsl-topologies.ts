import type { Topology } from 'millrace'
import { JoinWindows, SessionWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { JOIN_DIFFERENCE_MS, JOIN_GRACE_MS, type Job, SESSION_GAP_MS, WINDOW_MS } from './job.ts'

const { string, bytes, long } = Serdes

function parsePage(order: string): string {
  const start = order.indexOf('/products/')
  return order.slice(start, order.indexOf('"', start))
}

function addCount(builder: StreamsBuilder, { logic, input, output }: Job): void {
  const grouped = builder.stream(input, string, bytes).groupByKey()
  if (logic === 'count') {
    grouped.count('counts').toStream().to(output, string, long)
  } else if (logic === 'session') {
    const sessions = grouped.windowedBy(SessionWindows.ofInactivityGapWithNoGrace(SESSION_GAP_MS)).count('counts')
    const updates = sessions.toStream().filter((_, count) => count !== null)
    updates.selectKey(({ key }) => key).to(output, string, long)
  } else {
    const counts = grouped.windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW_MS)).count('counts')
    const results = logic === 'suppress' ? counts.suppress('finals', long, { until: 'windowCloses' }) : counts
    results
      .toStream()
      .selectKey(({ key }) => key)
      .to(output, string, long)
  }
}

function addJoin(builder: StreamsBuilder, { input, secondInput, output }: Job): void {
  const windows = JoinWindows.ofTimeDifferenceAndGrace(JOIN_DIFFERENCE_MS, JOIN_GRACE_MS)
  const options = { name: 'pairs', leftSerde: string, rightSerde: string }
  builder
    .stream(input, string, string)
    .join(builder.stream(secondInput, string, string), (left, right) => left + right, windows, options)
    .to(output, string, string)
}

function addTableJoin(builder: StreamsBuilder, { input, secondInput, output }: Job, onJoined: () => void): void {
  const products = builder.table(secondInput, 'products', string, string)
  const options = { name: 'joined', valueSerde: string, rightSerde: string }
  builder
    .table(input, 'orders', string, string)
    .join(products, parsePage, (order, product) => order + product, options)
    .toStream()
    .filter((_, joined) => joined !== null)
    .peek(onJoined)
    .to(output, string, string)
}

/** The job's topology in the DSL. */
export function buildDslTopology(job: Job, onJoined: () => void): Topology {
  const builder = new StreamsBuilder()
  if (job.logic === 'join') addJoin(builder, job)
  else if (job.logic === 'table-join') addTableJoin(builder, job, onJoined)
  else addCount(builder, job)
  return builder.build()
}
