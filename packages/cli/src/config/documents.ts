import dotProperties from 'dot-properties'
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml'
import { createFileError } from '../errors.ts'
import { createLineCounter } from '../input/text-file.ts'
import type { Entry } from './property.ts'

// Aliases can expand exponentially or form a cycle.
const MAX_YAML_NODES = 100_000
const MAX_YAML_DEPTH = 50

// Both parsers accept these invisible characters, but the result is not the setting that the author sees.
const NO_BREAK_SPACE_ERROR = 'a no-break space (U+00A0) is not a separator. Replace it with a space.'
const BROKEN_CONTINUATION = /(?<!\\)(\\\\)*\\[ \t]+$/

/** Parses a properties file. As in Spring, each `#---` line starts a new document. */
export function parsePropertiesDocuments(file: string, text: string): Entry[][] {
  const documents: Entry[][] = [[]]
  const getLineNumber = createLineCounter(text)
  for (const node of dotProperties.parseLines(text, true)) {
    if (node instanceof dotProperties.Comment && /^[#!]---\s*$/.test(node.comment)) documents.push([])
    if (!(node instanceof dotProperties.Pair)) continue
    const line = getLineNumber(node.range![0])
    if (node.key.includes('\u00a0')) throw createFileError(file, line, NO_BREAK_SPACE_ERROR)
    const end = node.range!.at(-1)!
    if (BROKEN_CONTINUATION.test(text.slice(node.range![0], end))) {
      throw createFileError(
        file,
        getLineNumber(end),
        'whitespace follows the backslash, so the line is not continued. Remove it.',
      )
    }
    // Kafka trims the values of its settings.
    documents.at(-1)!.push({ line, key: node.key, text: node.value.trim() })
  }
  return documents
}

/** Parses a YAML file and flattens it to the keys of the equivalent properties file. */
export function parseYamlDocuments(file: string, text: string): Entry[][] {
  const lines = new LineCounter()
  let nodeCount = 0
  // The failsafe schema keeps every scalar a string, so 010 and 1e3 are not parsed as numbers.
  return parseAllDocuments(text, { schema: 'failsafe', lineCounter: lines, prettyErrors: false }).map((document) => {
    const [error] = document.errors
    // The parser's own message may quote a secret.
    const errorDescription = error?.code.toLowerCase().replaceAll('_', ' ')
    if (error)
      throw createFileError(file, lines.linePos(error.pos[0]).line, `this is not valid YAML: ${errorDescription}.`)

    const flattenNode = (node: unknown, key: string, line: number, depth: number): Entry[] => {
      if (++nodeCount > MAX_YAML_NODES || depth > MAX_YAML_DEPTH) {
        throw createFileError(file, line, `the YAML has over ${MAX_YAML_NODES} values, or ${MAX_YAML_DEPTH} levels.`)
      }
      const plainText = isScalar(node) && node.type === 'PLAIN' ? String(node.value) : ''
      if (key.includes('\u00a0') || /(^|[:-])\u00a0/.test(plainText))
        throw createFileError(file, line, NO_BREAK_SPACE_ERROR)
      if (isAlias(node)) {
        const target = node.resolve(document)
        if (!target)
          throw createFileError(file, line, 'this alias has no anchor. Put a value that starts with * in quotes.')
        return flattenNode(target, key, line, depth + 1)
      }
      if (isSeq(node))
        return node.items.flatMap((item, index) => flattenNode(item, `${key}[${index}]`, line, depth + 1))
      if (!isMap(node)) return key === '' ? [] : [{ line, key, text: isScalar(node) ? String(node.value).trim() : '' }]
      const isMerge = (name: unknown): boolean => String(name) === '<<'
      // Merged entries come first, so that the map's own keys override them.
      const pairs = node.items.toSorted((a, b) => Number(isMerge(b.key)) - Number(isMerge(a.key)))
      return pairs.flatMap(({ key: name, value }) => {
        const keyLine = isScalar(name) ? lines.linePos(name.range![0]).line : line
        if (!isMerge(name)) return flattenNode(value, key === '' ? String(name) : `${key}.${name}`, keyLine, depth + 1)
        return (isSeq(value) ? value.items.toReversed() : [value]).flatMap((mergedMap) =>
          flattenNode(mergedMap, key, keyLine, depth + 1),
        )
      })
    }
    const entries = flattenNode(document.contents, '', 1, 0)
    if (isScalar(document.contents) && document.contents.value) {
      throw createFileError(file, lines.linePos(document.contents.range[0]).line, 'YAML needs ": " after each name.')
    }
    return entries
  })
}
