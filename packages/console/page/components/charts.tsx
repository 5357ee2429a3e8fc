import type { JSX } from 'preact'
import type { Series } from '../../src/model/activity.ts'
import type { Tone } from './badge.tsx'

// A short history fills only the right part of a chart.
const MIN_POINT_COUNT = 20

const getMaximum = (series: Series): number => Math.max(0, ...series.map(Number))

/** An area chart from 0 to the maximum, with gaps for missing samples. */
export function Sparkline({ series, tone = 'accent' }: { series: Series; tone?: Tone | undefined }): JSX.Element {
  const width = Math.max(MIN_POINT_COUNT, series.length) - 1
  const maximum = getMaximum(series) || 1
  let [linePath, areaPath] = ['', '']
  for (const [index, value] of series.entries()) {
    if (value === null) continue
    const x = width - (series.length - 1 - index)
    const point = `${x} ${(97 - (87 * value) / maximum).toFixed(1)}`
    const isFirst = series[index - 1] == null
    linePath += `${isFirst ? 'M' : 'L'}${point}`
    areaPath += `${isFirst ? `M${x} 100` : ''}L${point}${series[index + 1] == null ? `V100z` : ''}`
  }
  return (
    <svg class={`sparkline tone-${tone}`} viewBox={`0 0 ${width} 100`} preserveAspectRatio="none" aria-hidden="true">
      <path class="area" d={areaPath} />
      <path class="line" d={linePath} />
    </svg>
  )
}

interface StatisticProps {
  readonly label: string
  readonly series: Series | undefined
  readonly tone?: Tone
  format(value: number | null | undefined): string
}

/** The latest value of a series, with its chart and its peak. */
export function Statistic({ label, series = [], tone, format }: StatisticProps): JSX.Element {
  const maximum = getMaximum(series)
  return (
    <div class="statistic">
      <div>
        <h3>{label}</h3>
        <strong>{format(series.at(-1))}</strong>
      </div>
      <div class="statistic-chart">
        <small>{maximum > 0 && `peak ${format(maximum)}`}</small>
        <Sparkline series={series} tone={maximum > 0 ? tone : 'neutral'} />
      </div>
    </div>
  )
}

/** A bar for a fraction from 0 to 1. The text next to it must have the value. */
export function Meter({ fraction, tone = 'accent' }: { fraction: number; tone?: Tone }): JSX.Element {
  return (
    <span class={`meter tone-${tone}`} aria-hidden="true">
      <span style={{ width: `${100 * fraction}%` }} />
    </span>
  )
}
