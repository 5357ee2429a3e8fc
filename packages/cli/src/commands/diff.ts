import { getSeverity } from '#core/internal'
import { compareTopologies } from '../diff/compare.ts'
import { REPORT_FORMATTERS } from '../diff/report.ts'
import { loadTopologySummary } from '../input/load-topology-summary.ts'
import { type Command, EXIT_CODES, parseChoiceOption } from './shared/command.ts'

/** `millrace diff` */
export const diffCommand: Command = {
  summary: 'Report how an upgrade from one topology to another affects its state',
  operands: ['OLD', 'NEW'],
  options: { format: { type: 'string' }, 'fail-on': { type: 'string' } },
  help: `Each side is a module, JSON from "millrace describe", or the text of Java's describe().
Each change is classed, from harmless to worst: safe, waits (until all old instances are gone), unknown,
one-way (the old release cannot read what the new one writes), loses-state.

  --format FORMAT   text (the default), markdown or json
  --fail-on CLASS   exit with 1 from this class on: one-way (the default), loses-state, unknown, waits, any or never`,

  async run([before, after], flags, terminal): Promise<number> {
    const format = parseChoiceOption(flags, 'format', ['text', 'markdown', 'json'])
    const threshold = parseChoiceOption(flags, 'fail-on', [
      'one-way',
      'loses-state',
      'unknown',
      'waits',
      'any',
      'never',
    ])
    const upgrade = compareTopologies(await loadTopologySummary(before!), await loadTopologySummary(after!))
    terminal.print(REPORT_FORMATTERS[format](upgrade))
    if (threshold === 'never' || upgrade.findings.length === 0) return EXIT_CODES.ok
    return threshold === 'any' || getSeverity(upgrade.verdict) >= getSeverity(threshold)
      ? EXIT_CODES.failed
      : EXIT_CODES.ok
  },
}
