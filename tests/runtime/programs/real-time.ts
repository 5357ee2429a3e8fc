// Runs on the system clock, and crashes with a session and a transaction open. The process must then exit.
import { KafkaStreams, Topology } from 'millrace'
import { SerdeRegistry, Serdes } from 'millrace/serdes'
import { InProcessCluster } from 'millrace/testkit'

const HOUR_MS = 3_600_000

const cluster = new InProcessCluster()
for (const topic of ['in', 'out']) cluster.createTopic(topic, { partitions: 4 })
cluster.produce(
  'in',
  Array.from({ length: 20_000 }, (_, index) => ({ key: `${index}`, value: 'v' })),
)

const connection = cluster.connect()
const streams = new KafkaStreams(new Topology().addSource('source', 'in').addSink('sink', 'out', 'source'), {
  applicationId: 'app',
  processingGuarantee: 'exactly_once_v2',
  serdes: new SerdeRegistry({ key: Serdes.string, value: Serdes.string }),
  stateDir: process.argv[2],
  sessionTimeoutMs: HOUR_MS,
  transactionTimeoutMs: HOUR_MS,
  logLevel: 'silent',
  ports: connection,
})
await streams.start()
await cluster.waitUntilCaughtUp('app', ['in'])
connection.inject({ at: 'writer.commitTransaction', effect: 'crash' })
cluster.produce('in', [{ key: 'last', value: 'v' }])
await streams.closed.catch(() => console.log(`${cluster.read('out').length} records`))
