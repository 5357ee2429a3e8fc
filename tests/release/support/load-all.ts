import { type Sink, StreamLoader } from 'millrace/loader'
import { Serdes } from 'millrace/serdes'
import type { KafkaPorts } from 'millrace/spi'
import type { InProcessCluster } from 'millrace/testkit'
import { GROUP, PARTITION_COUNT } from './topics.ts'

/** Runs a loader until it has read all of `in`. Closing it stores the batch. Sinks do real I/O, so time is real too. */
export async function loadAll(
  cluster: InProcessCluster,
  sink: Sink<any, any>,
  ports: KafkaPorts,
  beforeClosing?: () => void,
): Promise<void> {
  const loader = new StreamLoader(sink, {
    groupId: GROUP,
    topics: ['in'],
    keyDeserializer: Serdes.string,
    valueDeserializer: Serdes.string,
    ports,
    logLevel: 'silent',
  })
  loader.closed.catch(() => {})
  const hasReadAll = (): boolean =>
    loader.metrics().partitions.filter(({ lag }) => lag === 0).length === PARTITION_COUNT
  try {
    await loader.start()
    await cluster.waitUntil(() => loader.state() !== 'RUNNING' || hasReadAll())
    beforeClosing?.()
  } finally {
    await loader.close()
  }
  await loader.closed
}
