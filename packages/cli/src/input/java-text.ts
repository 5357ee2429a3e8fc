import type { NodeDescription } from '#core'
import { createFileError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import { extractDescriptionLines, type Line } from './java-lines.ts'
import { type Block, collectStores, hasRepartitionSuffix, type TopologySummary } from './topology-summary.ts'

type Arrow = '-->' | '<--'
type ThrowParseError = (line: Line, message: string) => never

interface DraftNode {
  readonly line: Line
  readonly name: string
  /** The text in parentheses: `label` precedes the colon, and `detail` follows it. */
  readonly label: string
  readonly detail: string
  readonly kind: NodeDescription['kind']
  readonly arrows: Partial<Record<Arrow, Line>>
}

interface DraftBlock {
  readonly line: Line
  readonly global: boolean
  readonly nodes: Map<string, DraftNode>
}

const NODE_FORMS = [
  { start: 'Source:', kind: 'source', labels: ['topics'] },
  { start: 'Processor:', kind: 'processor', labels: ['stores'] },
  { start: 'Sink:', kind: 'sink', labels: ['extractor class', 'topic'] },
] as const

const TRUNCATION_HINT = 'The text is truncated, or lacks a line.'
// The maximum number of comma-separated parts of one node name in an arrow's list.
const MAX_NAME_PARTS = 20

/** Parses the output of Java's `describe()`. Throws for any detectable truncation or missing line. */
export function parseJavaText(file: string, text: string): TopologySummary {
  const throwParseError: ThrowParseError = (line, message) => {
    const hint = line.text.includes('\u00a0') ? ' The line contains a no-break space (U+00A0).' : ''
    throw createFileError(file, line.number, message + hint)
  }
  const lines = extractDescriptionLines(file, text)
  const drafts = parseDraftBlocks(lines, throwParseError)
  const repartitions = findRepartitionTopics(drafts, lines.at(-1)!, throwParseError)
  const blocks = drafts.map((draft, id) => buildBlock(draft, id, repartitions, throwParseError))
  return { blocks, stores: collectStores(blocks, []) }
}

function parseDraftBlocks(lines: readonly Line[], throwParseError: ThrowParseError): DraftBlock[] {
  const blocks: DraftBlock[] = []
  const names = new Set<string>()
  let node: DraftNode | undefined
  for (const line of lines) {
    const block = blocks.at(-1)
    const arrow = line.text.slice(0, 3)
    if (line.text.startsWith('Sub-topology:')) {
      blocks.push(parseDraftBlock(line, blocks.length, throwParseError))
      node = undefined
    } else if (!block) {
      throwParseError(line, 'the start of the description is missing: no "Sub-topology:" comes before this line.')
    } else if (arrow === '-->' || arrow === '<--') {
      if (!node || node.arrows[arrow] || !getRequiredArrows(node).includes(arrow))
        throwParseError(line, 'this arrow has no matching node.')
      node.arrows[arrow] = line
    } else {
      node = parseDraftNode(line, throwParseError)
      if (names.has(node.name)) throwParseError(line, `node ${quoteName(node.name)} appears twice.`)
      names.add(node.name)
      block.nodes.set(node.name, node)
    }
  }
  return blocks
}

function parseDraftBlock(line: Line, expectedId: number, throwParseError: ThrowParseError): DraftBlock {
  const match = /^Sub-topology: *(\d+)( +for global store \(will not generate tasks\))?$/.exec(line.text)
  if (!match) throwParseError(line, 'this heading is truncated or malformed.')
  if (Number(match[1]) !== expectedId)
    throwParseError(line, `expected sub-topology ${expectedId}, but found ${match[1]}.`)
  return { line, global: match[2] !== undefined, nodes: new Map() }
}

function parseDraftNode(line: Line, throwParseError: ThrowParseError): DraftNode {
  const { text } = line
  const { start, kind, labels } = NODE_FORMS.find((form) => text.startsWith(form.start))!
  for (const label of labels) {
    // Search from the end, since a node name may contain any text.
    const labelIndex = text.lastIndexOf(` (${label}:`)
    const name = text.slice(start.length, labelIndex).trim()
    const detail = text.slice(labelIndex + label.length + 3, -1).trim()
    const isComplete = text.endsWith(')') && (kind === 'processor' ? isList(detail) : detail !== '' && detail !== '[]')
    if (labelIndex >= 0 && name !== '' && isComplete) return { line, name, label, detail, kind, arrows: {} }
  }
  return throwParseError(
    line,
    `this line is truncated or malformed. It should be like "${start} name (${labels.at(-1)}: …)".`,
  )
}

function getRequiredArrows({ kind }: DraftNode): Arrow[] {
  return kind === 'source' ? ['-->'] : kind === 'sink' ? ['<--'] : ['-->', '<--']
}

function isList(detail: string): boolean {
  return /^\[[^[\]]*\]$/.test(detail)
}

function parseListItems(list: string): string[] {
  const items = list.slice(1, -1).split(',')
  return items.map((item) => item.trim()).filter((item) => item !== '')
}

// A global store reads one topic, so text without brackets is not a pattern there.
function parseSourceTopics(source: DraftNode, global: boolean): string[] | undefined {
  if (isList(source.detail)) return parseListItems(source.detail)
  return global ? [source.detail] : undefined
}

// The text does not mark repartition topics. They are detected by their suffix and by having a sink and a source.
function findRepartitionTopics(
  blocks: readonly DraftBlock[],
  lastLine: Line,
  throwParseError: ThrowParseError,
): Set<string> {
  const nodes = blocks.flatMap((block) => [...block.nodes.values()])
  const sourceTopics = new Set(
    nodes.flatMap((node) => (node.kind === 'source' && parseSourceTopics(node, false)) || []),
  )
  const sinks = nodes.filter((node) => node.label === 'topic' && hasRepartitionSuffix(node.detail))
  const unconsumedSink = sinks.find((sink) => isGeneratedSink(sink) && !sourceTopics.has(sink.detail))
  if (unconsumedSink)
    throwParseError(
      lastLine,
      `no source reads the repartition topic ${quoteName(unconsumedSink.detail)}. ${TRUNCATION_HINT}`,
    )
  return new Set(sinks.map((sink) => sink.detail).filter((topic) => sourceTopics.has(topic)))
}

/** Whether the sink was generated for a repartition, as opposed to a user's sink with a similar topic name. */
function isGeneratedSink({ name, detail: topic, arrows }: DraftNode): boolean {
  const parent = arrows['<--']?.text.slice(3).trim() ?? ''
  if (topic === `${name}-repartition` || /^K(STREAM|TABLE)-.*-\d{10}-/.test(topic)) return true
  if (name === `${topic}-sink`) return parent === `${topic}-filter` || !topic.endsWith('-repartition')
  if (!name.startsWith('KSTREAM-SINK-')) return false
  // Java numbers a generated sink before its parent filter. A user's sink is numbered after its parent.
  const isFilterAdded = parent.startsWith('KSTREAM-FILTER-') && parent.slice(-10) > name.slice(-10)
  return isFilterAdded || parent.startsWith('KTABLE-SELECT-')
}

function buildBlock(
  block: DraftBlock,
  id: number,
  repartitions: ReadonlySet<string>,
  throwParseError: ThrowParseError,
): Block {
  const drafts = [...block.nodes.values()]
  if (drafts.length === 0) throwParseError(block.line, `this sub-topology has no nodes. ${TRUNCATION_HINT}`)
  for (const draft of drafts) {
    const missingArrow = getRequiredArrows(draft).find((arrow) => !draft.arrows[arrow])
    if (missingArrow)
      throwParseError(draft.line, `node ${quoteName(draft.name)} has no "${missingArrow}" line. ${TRUNCATION_HINT}`)
  }
  const predecessors = new Map(
    drafts.map((draft) => [draft.name, parseArrowNames(draft.arrows['<--'], block, throwParseError)]),
  )
  const successors = new Map(
    drafts.map(({ name, arrows }) => {
      // A node may be named "none".
      const isEnd = arrows['-->']?.text.slice(3).trim() === 'none' && !predecessors.get('none')?.has(name)
      return [name, parseArrowNames(isEnd ? undefined : arrows['-->'], block, throwParseError)]
    }),
  )
  checkEdgeSymmetry(block, successors, predecessors, '<--', throwParseError)
  checkEdgeSymmetry(block, predecessors, successors, '-->', throwParseError)

  const nodes = drafts.map((draft): NodeDescription => {
    const { kind, name, detail } = draft
    const [predecessorNames, successorNames] = [[...predecessors.get(name)!], [...successors.get(name)!]]
    if (kind === 'processor')
      return { kind, name, stores: parseListItems(detail), predecessors: predecessorNames, successors: successorNames }
    if (kind === 'sink') {
      const target = draft.label === 'topic' ? { topic: detail } : { extractor: detail }
      return { kind, name, ...target, internal: repartitions.has(detail), serdes: [], predecessors: predecessorNames }
    }
    const topics = parseSourceTopics(draft, block.global)
    const internal = topics?.some((topic) => repartitions.has(topic)) ?? false
    return {
      kind,
      name,
      ...(topics ? { topics } : { pattern: detail }),
      internal,
      serdes: [],
      successors: successorNames,
    }
  })
  return { id, global: block.global, nodes }
}

// A name may contain commas, so the list is matched against the block's node names, longest match first.
function parseArrowNames(line: Line | undefined, block: DraftBlock, throwParseError: ThrowParseError): Set<string> {
  const names = new Set<string>()
  if (!line) return names
  const parts = line.text.slice(3).split(',')
  for (let startIndex = 0; startIndex < parts.length;) {
    const joinNameParts = (endIndex: number): string => parts.slice(startIndex, endIndex).join(',').trim()
    let endIndex = Math.min(parts.length, startIndex + MAX_NAME_PARTS)
    while (endIndex > startIndex && !block.nodes.has(joinNameParts(endIndex))) endIndex--
    if (endIndex === startIndex)
      throwParseError(
        line,
        `this sub-topology has no node ${quoteName(joinNameParts(startIndex + 1))}. ${TRUNCATION_HINT}`,
      )
    names.add(joinNameParts(endIndex))
    startIndex = endIndex
  }
  return names
}

function checkEdgeSymmetry(
  block: DraftBlock,
  forwardEdges: ReadonlyMap<string, ReadonlySet<string>>,
  reverseEdges: ReadonlyMap<string, ReadonlySet<string>>,
  arrow: Arrow,
  throwParseError: ThrowParseError,
): void {
  for (const [name, neighbours] of forwardEdges) {
    for (const neighbour of neighbours) {
      if (reverseEdges.get(neighbour)!.has(name)) continue
      const { arrows, line } = block.nodes.get(neighbour)!
      throwParseError(
        arrows[arrow] ?? line,
        `node ${quoteName(neighbour)} should list ${quoteName(name)} after "${arrow}". ${TRUNCATION_HINT}`,
      )
    }
  }
}
