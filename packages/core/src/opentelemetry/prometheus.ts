import type { StreamsMetrics } from '../runtime/metrics.ts'
import { INSTRUMENTS, type Labels } from './metrics.ts'

function formatLabels(labels: Labels = {}): string {
  const escapeValue = (value: unknown): string => `${value}`.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')
  const pairs = Object.entries(labels).map(([name, value]) => `${name}="${escapeValue(value)}"`)
  return pairs.length === 0 ? '' : `{${pairs.join(',')}}`
}

/** Formats `snapshot` in the Prometheus text format, with the names of OpenTelemetry's exporter. It needs no SDK. */
export function formatPrometheusText(snapshot: StreamsMetrics): string {
  const lines = INSTRUMENTS.flatMap(({ name, kind, description, getPoints }) => {
    const family = `${name.replaceAll('.', '_')}${kind === 'counter' ? '_total' : ''}`
    const samples = getPoints(snapshot).flatMap(([value, labels]) =>
      value === undefined ? [] : `${family}${formatLabels(labels)} ${value}`,
    )
    return samples.length === 0 ? [] : [`# HELP ${family} ${description}`, `# TYPE ${family} ${kind}`, ...samples]
  })
  return `${lines.join('\n')}\n`
}
