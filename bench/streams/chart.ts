import type { Implementation } from './bench-fixture.ts'
import { MIN_RATIO_TO_JAVA } from './report.ts'

const ROWS = Object.keys(MIN_RATIO_TO_JAVA).filter((row) => !row.startsWith('nexmark-'))
const COLORS: Record<Implementation, string> = {
  millrace: '#0b6bcb',
  java: '#c2571a',
  bare: '#6b7280',
  eachBatch: '#b6bcc6',
}
const [WIDTH, LEFT, MAX_BAR_WIDTH, BAR, GAP, TOP] = [720, 110, 480, 18, 14, 44]

/** An SVG bar chart of the main workloads' rates. */
export function renderChart(rates: Record<string, Record<string, number>>): string {
  const rows = ROWS.filter((row) => rates[row])
  const maxRate = Math.max(...rows.flatMap((row) => Object.values(rates[row]!)))
  const shapes = ['<text x="12" y="24" font-weight="bold">Thousands of records a second</text>']
  let y = TOP
  for (const row of rows) {
    shapes.push(`<text x="12" y="${y + 13}" font-weight="bold">${row}</text>`)
    for (const [implementation, rate] of Object.entries(rates[row]!).sort(([a], [b]) => b.localeCompare(a))) {
      const length = Math.round((rate / maxRate) * MAX_BAR_WIDTH)
      shapes.push(
        `<rect x="${LEFT}" y="${y}" width="${length}" height="${BAR - 2}" fill="${COLORS[implementation as Implementation]}"/>`,
        `<text x="${LEFT + length + 6}" y="${y + 13}">${implementation} ${Math.round(rate / 1000)}</text>`,
      )
      y += BAR
    }
    y += GAP
  }
  const frame = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y}" font-family="sans-serif" font-size="13">`
  return [frame, '<rect width="100%" height="100%" fill="white"/>', ...shapes, '</svg>\n'].join('\n')
}
