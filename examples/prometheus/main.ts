// Serves an application's metrics at http://127.0.0.1:9464/metrics. Run: node examples/prometheus/main.ts
import { PrometheusExporter } from '@opentelemetry/exporter-prometheus'
import { MeterProvider } from '@opentelemetry/sdk-metrics'
import { KafkaStreams } from 'millrace'
import { observeMetrics } from 'millrace/opentelemetry'
import { topology } from './topology.ts'

const {
  KAFKA_BROKERS = 'localhost:9092',
  PORT = '9464',
  TOPIC,
  APPLICATION_ID = 'metrics-example',
  STATE_DIR,
} = process.env

const streams = new KafkaStreams(topology(TOPIC), {
  applicationId: APPLICATION_ID,
  bootstrapServers: KAFKA_BROKERS,
  stateDir: STATE_DIR,
})
const meterProvider = new MeterProvider({
  readers: [new PrometheusExporter({ host: '127.0.0.1', port: Number(PORT) })],
})
observeMetrics(streams, { meterProvider })
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => streams.close())

try {
  await streams.start()
  await streams.closed
} finally {
  await meterProvider.shutdown()
}
