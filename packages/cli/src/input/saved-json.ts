import { type FieldRules, isObject, type Rule, Rules, Validator } from '#common'
import type { TopologyDescription } from '#core'
import { createFileError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import { parseJson } from './json.ts'
import { summarizeTopology, type TopologySummary } from './topology-summary.ts'

const FORMAT_VERSION = 1

const { arrayOf, objectOf, oneOf, required } = Rules
const STRING = required(Rules.string)
const NUMBER = required(Rules.number)
const BOOLEAN = required(Rules.flag)
const ABSENT: Rule = { expected: 'absent', accepts: () => false }
const NAMES = required(arrayOf(STRING))
const SERDE = objectOf({ name: STRING })
const SERDES = requireObjects({ topic: Rules.string, key: SERDE, value: SERDE })

function requireObjects(fields: Parameters<typeof objectOf>[0]): Rule {
  return required(arrayOf(objectOf(fields)))
}

function getSourceRules(node: Record<string, unknown>): FieldRules {
  return {
    kind: required(oneOf('source')),
    name: STRING,
    ...(node.pattern === undefined ? { topics: NAMES } : { pattern: STRING, topics: ABSENT }),
    internal: BOOLEAN,
    serdes: SERDES,
    successors: NAMES,
  }
}

const PROCESSOR_RULES: FieldRules = {
  kind: required(oneOf('processor')),
  name: STRING,
  stores: NAMES,
  predecessors: NAMES,
  successors: NAMES,
}

function getNodeRules(node: Record<string, unknown>): FieldRules {
  if (node.kind === 'source') return getSourceRules(node)
  if (node.kind !== 'sink') return PROCESSOR_RULES
  return {
    name: STRING,
    ...(node.topic === undefined ? { extractor: STRING } : { topic: STRING }),
    internal: BOOLEAN,
    serdes: SERDES,
    predecessors: NAMES,
  }
}

// Unknown fields are accepted, so that a later release can add fields without a new format version.
const DESCRIPTION_RULES: FieldRules = {
  applicationId: Rules.string,
  fingerprint: STRING,
  subtopologies: requireObjects({ id: NUMBER, nodes: requireObjects(getNodeRules) }),
  globalStores: requireObjects({
    id: NUMBER,
    source: required(objectOf(getSourceRules)),
    processor: required(objectOf(PROCESSOR_RULES)),
  }),
  stores: requireObjects({
    name: STRING,
    kind: STRING,
    values: STRING,
    persistent: BOOLEAN,
    role: required(oneOf('task', 'readOnly', 'global')),
    topic: Rules.string,
    changelog: objectOf({ defaults: required(Rules.object), overrides: required(Rules.object) }),
    retentionMs: Rules.number,
    windowSizeMs: Rules.number,
    retainDuplicates: Rules.flag,
    ttlMs: Rules.number,
    indexes: arrayOf(objectOf({ name: STRING, fingerprint: STRING })),
    keySerde: SERDE,
    valueSerde: SERDE,
  }),
  internalTopics: requireObjects({ name: STRING, kind: STRING, partitionCount: Rules.number }),
  placement: objectOf({ statusTopic: STRING, seatTopicPrefix: STRING }),
  assignmentUnit: oneOf('task'),
  copartitionGroups: required(arrayOf(NAMES)),
}

/** Parses the output of `millrace describe --format json`, skipping any package manager output before it. */
export function parseSavedJson(file: string, contents: string): TopologySummary {
  const markerIndex = contents.search(/^[^\S\n]*\{\s*"formatVersion"/m)
  const start = markerIndex >= 0 ? markerIndex : Math.max(0, contents.search(/^[^\S\n]*\{/m))
  // Keep the newlines of the skipped prefix, so that line numbers in errors match the file.
  const json = parseJson(file, contents.slice(0, start).replace(/[^\n]+/g, '') + contents.slice(start))
  const createError = (message: string): Error =>
    createFileError(file, undefined, `${message} Save it again with "millrace describe MODULE --format json".`)
  const throwFormatError = (message: string): never => {
    throw createError(message)
  }
  const version = isObject(json) ? json.formatVersion : undefined
  if (version === undefined)
    throwFormatError('this JSON has no formatVersion, so it is not the description of a topology.')
  if (typeof version !== 'number') throwFormatError('the field formatVersion is not a number.')
  if (version !== FORMAT_VERSION)
    throwFormatError(`it has format version ${version}, and this release reads ${FORMAT_VERSION}.`)
  new Validator(createError).checkFields(
    json as Record<string, unknown>,
    DESCRIPTION_RULES,
    (name) => `the field ${name}`,
  )

  const summary = summarizeTopology(json as TopologyDescription)
  for (const { nodes } of summary.blocks) {
    const nodeNames = new Set(nodes.map(({ name }) => name))
    const neighbours = nodes.flatMap((node) => [
      ...(node.kind === 'source' ? [] : node.predecessors),
      ...(node.kind === 'sink' ? [] : node.successors),
    ])
    const unknownName = neighbours.find((name) => !nodeNames.has(name))
    if (unknownName !== undefined) throwFormatError(`the node ${quoteName(unknownName)} is named but not described.`)
  }
  return summary
}
