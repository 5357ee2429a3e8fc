import { stripVTControlCharacters } from 'node:util'
import { createFileError } from '../errors.ts'
import { quoteName } from '../text-format.ts'

/** One line of a description, without its indent. */
export interface Line {
  readonly number: number
  readonly text: string
}

const KEYWORDS = ['Sub-topology:', 'Source:', 'Processor:', 'Sink:', '-->', '<--']
const HEADING = 'Topologies:'
// Kafka 1.0 and the tutorial print this instead, and end with a list of global stores.
const OLD_HEADING = /Sub-topologies:$/

const STRING_LITERAL = /"[^"\\]*(?:\\.[^"\\]*)*"?/g
const QUOTED_DESCRIPTION =
  /opologies:\s*\\[nr]|Sub-topology: *\d|^"\s*(Source:|Processor:|Sink:|-->|<--|Topologies:|(\\[nr])+"$)/
const NODE_WITH_ARROW = /\((topics?|stores|extractor class): .{0,10000}?\) +(-->|<--) /
const COMPLETE_NODE = /\((topics?|stores|extractor class): [^()]*\)$/
const PART_START = / (?=(?:Sub-topology:|Source:|Processor:|Sink:|-->|<--|Global Stores:) )/

/** Whether `text` appears to contain the output of Java's `describe()`. */
export function hasJavaDescription(text: string): boolean {
  return /Topologies:\s*$|Sub-topology:\s*\d+[^"\n]{0,80}$|Sub-topology: *\d+\\[nr]/m.test(text)
}

/** Extracts the lines of the single description in `text`, dropping the surrounding log lines. */
export function extractDescriptionLines(file: string, text: string): Line[] {
  const lines = text.split('\n').flatMap((rawLine, index) =>
    unquoteLine(rawLine)
      .flatMap((fragment) => splitJoinedLine(stripFormatting(fragment)))
      .map((fragment) => ({ number: index + 1, text: fragment.replace(OLD_HEADING, HEADING) })),
  )
  const headingIndexes = lines.flatMap((line, index) => (line.text.endsWith(HEADING) ? index : []))
  const headings = headingIndexes.map((index) => lines[index]!)
  if (headings.length === 0) return takeDescriptionLines(file, lines.slice(findFirstKeywordLine(file, lines)))

  const [firstSection, ...otherSections] = headingIndexes.map((_, index) => {
    const section = lines.slice(headingIndexes[index]! + 1, headingIndexes[index + 1])
    return takeDescriptionLines(file, stripLogPrefix(section))
  })
  const joinLines = (section: Line[]): string => section.map((line) => line.text).join('\n')
  const differingIndex = otherSections.findIndex((section) => joinLines(section) !== joinLines(firstSection!))
  if (differingIndex >= 0) {
    throw createFileError(
      file,
      headings[differingIndex + 1]!.number,
      'a second, different description starts here. Keep one.',
    )
  }
  if (firstSection!.length === 0)
    throw createFileError(file, headings[0]!.number, 'the text is truncated: no sub-topology follows.')
  return firstSection!
}

/** JSON logs and logfmt embed the description, or one line of it, in an escaped string literal. */
function unquoteLine(rawLine: string): string[] {
  if (!rawLine.includes('"') || hasKeyword({ number: 0, text: rawLine.trimStart() })) return [rawLine]
  // Go's encoder, which writes Docker's logs, escapes the arrows.
  const literals = rawLine
    .match(STRING_LITERAL)!
    .map((fragment) => fragment.replace(/\\u003e/gi, '>').replace(/\\u003c/gi, '<'))
  const literal = literals.find((fragment) => QUOTED_DESCRIPTION.test(fragment))
  try {
    return literal ? (JSON.parse(literal) as string).split(/\r?\n/) : [rawLine]
  } catch {
    return [rawLine]
  }
}

/** Kafka 1.0 prints a node and its arrows on one line, and some logs join all lines. */
function splitJoinedLine(text: string): string[] {
  // Node names after an arrow may contain any text, so such a line is never split.
  if (/^(-->|<--) /.test(text)) return [text]
  if (!/\) +(-->|<--) /.test(text) || !NODE_WITH_ARROW.test(text) || COMPLETE_NODE.test(text)) return [text]
  // Only the old form has no space before the bracket, and there a list of topics has no square brackets.
  return text.split(PART_START).map((part) =>
    part
      .trim()
      .replace(/(?<=\S)\(topics: ([\w., -]+)\)$/, ' (topics: [$1])')
      .replace(/(?<=\S)\((?=(?:topics?|stores): )/, ' ('),
  )
}

function stripFormatting(rawLine: string): string {
  const text = rawLine.includes('\x1b') ? stripVTControlCharacters(rawLine) : rawLine
  return text.trim()
}

function hasKeyword({ text }: Line): boolean {
  return KEYWORDS.some((keyword) => text.startsWith(keyword))
}

function findFirstKeywordLine(file: string, lines: readonly Line[]): number {
  const index = lines.findIndex(hasKeyword)
  if (index < 0) throw createFileError(file, 1, `there is no line "${HEADING}", with which a description starts.`)
  return index
}

// Container and CI logs prefix every line with the same text, apart from the digits of a timestamp.
function stripLogPrefix(section: readonly Line[]): readonly Line[] {
  const firstLine = section.find((line) => line.text !== '')?.text ?? ''
  const prefix = firstLine.slice(0, Math.max(0, firstLine.indexOf('Sub-topology:'))).trimEnd()
  if (prefix === '') return section
  const normalizePrefix = (text: string): string => text.slice(0, prefix.length).replace(/\d/g, '0')
  const normalizedPrefix = normalizePrefix(prefix)
  return section.map((line) =>
    normalizePrefix(line.text) === normalizedPrefix ? { ...line, text: line.text.slice(prefix.length).trim() } : line,
  )
}

function takeDescriptionLines(file: string, section: readonly Line[]): Line[] {
  const lines = section.filter((line) => line.text !== '')
  const end = lines.findIndex((line) => !hasKeyword(line))
  if (end < 0) return lines
  const unexpectedLine = lines[end]!
  if (
    unexpectedLine.text.startsWith('Global Stores:') &&
    `${unexpectedLine.text} ${lines[end + 1]?.text}`.split(/ +/)[2] !== 'none'
  ) {
    throw createFileError(
      file,
      unexpectedLine.number,
      'global stores in this form cannot be read. Describe with a newer Kafka.',
    )
  }
  if (KEYWORDS.some((keyword) => keyword.startsWith(unexpectedLine.text))) {
    throw createFileError(file, unexpectedLine.number, `the text is truncated at ${quoteName(unexpectedLine.text)}.`)
  }
  if (lines.slice(end).some((line) => hasKeyword(line) || /Sub-topology:|\((topics?|stores): |<-- /.test(line.text))) {
    throw createFileError(
      file,
      unexpectedLine.number,
      'this line is in a description, but is not a sub-topology, node or arrow.',
    )
  }
  return lines.slice(0, end)
}
