import type { Verdict } from '#core/internal'
import { encodeUpgrade } from '../commands/shared/json-output.ts'
import type { Upgrade } from './compare.ts'

const LABELS: Readonly<Record<Verdict, string>> = {
  safe: 'safe',
  waits: 'waits',
  unknown: 'unknown',
  'one-way': 'one-way',
  'loses-state': 'loses state',
}

const SUMMARIES: Readonly<Record<Verdict, string>> = {
  safe: 'This upgrade is safe.',
  waits: 'This upgrade waits until all old instances are gone.',
  unknown: 'It is unknown whether this upgrade keeps its state.',
  'one-way': 'This upgrade cannot be rolled back.',
  'loses-state': 'This upgrade loses state.',
}

/** The upgrade formatter for each output format. */
export const REPORT_FORMATTERS = {
  text: formatTextReport,
  markdown: formatMarkdownReport,
  json: formatJsonReport,
} as const

function formatSummary({ verdict, findings }: Upgrade): string {
  return findings.length === 0 ? 'No changes.' : SUMMARIES[verdict]
}

function formatTextReport(upgrade: Upgrade): string {
  const indent = ' '.repeat(LABELS['loses-state'].length + 2)
  const entries = upgrade.findings.map(
    ({ verdict, change, effect }) => `\n${LABELS[verdict].padEnd(indent.length)}${change}\n${indent}${effect}\n`,
  )
  return `${formatSummary(upgrade)}\n${entries.join('')}`
}

function formatMarkdownReport(upgrade: Upgrade): string {
  const heading = `### Topology\n\n**${formatSummary(upgrade)}**\n`
  if (upgrade.findings.length === 0) return heading
  const rows = upgrade.findings.map(
    ({ verdict, change, effect }) => `| ${LABELS[verdict]} | ${escapeMarkdown(change)} | ${escapeMarkdown(effect)} |\n`,
  )
  return `${heading}\n| Class | Change | Effect |\n| --- | --- | --- |\n${rows.join('')}`
}

function formatJsonReport(upgrade: Upgrade): string {
  return `${JSON.stringify(encodeUpgrade(upgrade), null, 2)}\n`
}

// GitHub and GitLab autolink mentions, issue numbers and URLs even when escaped, so an empty comment splits them.
function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~$!]/g, '\\$&').replace(/[@#]|:(?=\S)|www(?=\.)/gi, '$&<!---->')
}
