import { isDeepStrictEqual } from 'node:util'
import { type SerdeDescription, schemaComparers } from '#common'
import { createFinding, type Finding } from './finding.ts'
import { quoteName, replaceControlCharacters } from './quoting.ts'
import { compareVersions, findUnversionedEquivalent, pairVersions } from './versions.ts'

/** The two serdes of a store or a topic. */
export interface SerdePair {
  readonly key?: SerdeDescription | undefined
  readonly value?: SerdeDescription | undefined
}

/** The parts of a record that have a serde. */
export const RECORD_PARTS: readonly (keyof SerdePair)[] = ['key', 'value']

/** The schema format of each serde name. */
const SCHEMA_FORMATS: ReadonlyMap<string, 'JSON' | 'Avro' | 'Protobuf'> = new Map([
  ['json', 'JSON'],
  ['json-sorted', 'JSON'],
  ['avro', 'Avro'],
  ['registry-avro', 'Avro'],
  ['protobuf', 'Protobuf'],
  ['registry-protobuf', 'Protobuf'],
])

/** Compares the serdes of `owner`, whose bytes the old version wrote and the new one must read. */
export function compareSerdes(owner: string, before: SerdePair, after: SerdePair, parts = RECORD_PARTS): Finding[] {
  return parts.flatMap((part) => {
    const subject = `The ${part} serde of ${owner}`
    const [oldSerde, newSerde] = [before[part], after[part]]
    if (!oldSerde || !newSerde) {
      const effect = 'If it comes from a SerdeRegistry, export that from the module, in config.serdes.'
      return createFinding(
        'unknown',
        `${subject} is not described on ${oldSerde || newSerde ? 'one side' : 'either side'}.`,
        effect,
      )
    }
    return compareSerde(owner, part, oldSerde, newSerde)
  })
}

function compareSerde(owner: string, part: string, oldSerde: SerdeDescription, newSerde: SerdeDescription): Finding[] {
  const subject = `The ${part} serde of ${owner}`
  if (isOpaque(oldSerde) || isOpaque(newSerde)) {
    return [
      createFinding('unknown', `${subject} does not describe itself.`, 'Give it a describe() method with a name.'),
    ]
  }
  const versions = pairVersions(oldSerde, newSerde)
  if (versions) {
    return compareVersions(subject, versions, (version, before, after) =>
      compareSerde(`${owner}, version ${version},`, part, before, after),
    )
  }
  // The order of JSON properties matters only in keys.
  const getFormatName = ({ name }: SerdeDescription): string =>
    part === 'key' ? name : name.replace('json-sorted', 'json')
  if (getFormatName(oldSerde) !== getFormatName(newSerde)) {
    const unversionedSerde = findUnversionedEquivalent(oldSerde)
    if (unversionedSerde) return compareSerde(owner, part, unversionedSerde, newSerde)
    const change = `${subject} changes from ${quoteName(oldSerde.name)} to ${quoteName(newSerde.name)}.`
    return [createFinding('loses-state', change, 'What the old version wrote cannot be read.')]
  }
  // A JSON serde has no schema to compare unless its validator exposes one. Descriptions of release 0.1.0 have none.
  const lacksSchema =
    getInnermostName(newSerde).startsWith('json') && (oldSerde.schema === undefined || newSerde.schema === undefined)
  if (lacksSchema || isDeepStrictEqual(oldSerde.schema, newSerde.schema)) return []
  return [compareSchemas(`The ${part} schema of ${owner} changes.`, oldSerde, newSerde, part === 'key')]
}

// A wrapper names its inner serde in angle brackets: `list<string>`.
function getInnermostName({ name }: SerdeDescription): string {
  return name.slice(name.lastIndexOf('<') + 1).replace(/>/g, '')
}

function isOpaque(serde: SerdeDescription): boolean {
  return getInnermostName(serde) === 'unknown'
}

function formatReason(reason: string): string {
  return replaceControlCharacters(reason).slice(0, 300)
}

function compareSchemas(
  change: string,
  oldSerde: SerdeDescription,
  newSerde: SerdeDescription,
  isKey: boolean,
): Finding {
  const name = getInnermostName(newSerde)
  const usesRegistry = name.startsWith('registry-')
  if (usesRegistry && isKey) {
    return createFinding(
      'loses-state',
      change,
      "A schema's id is part of each key's bytes, so no old key is found again.",
    )
  }
  const format = SCHEMA_FORMATS.get(name)
  const compare = format && schemaComparers.get(format)
  if (compare === undefined || oldSerde.schema === undefined || newSerde.schema === undefined) {
    return createFinding('unknown', change, 'The two cannot be compared. Check that the new one reads old data.')
  }
  const result = compare(oldSerde.schema, newSerde.schema, usesRegistry)
  const subject = `The new ${format} schema`
  switch (result.kind) {
    case 'unparsable':
      return createFinding('unknown', change, `The two cannot be compared. ${formatReason(result.reason)}`)
    case 'unreadable':
      return createFinding('loses-state', change, `${subject} cannot read the old one: ${formatReason(result.reason)}.`)
    case 'same-bytes':
      return createFinding('safe', change, `${subject} reads the old bytes as they are.`)
    case 'readable':
      if (!isKey) return createFinding('safe', change, `${subject} can read the old one.`)
      return createFinding(
        'loses-state',
        change,
        `${subject} writes some keys with other bytes, so they are not found again.`,
      )
    case 'resolvable':
      if (usesRegistry) return createFinding('safe', change, `${subject} can read the old one.`)
      return createFinding(
        'loses-state',
        change,
        'The schemas are compatible, but their bytes differ, and plain Avro does not record which schema wrote a ' +
          'value. A Schema Registry serde does.',
      )
  }
}
