import type { SerdeDescription } from '#common'
import { createFinding, type Finding } from './finding.ts'

/** An item of the schema that `Serdes.versioned` describes.  */
interface Version {
  readonly version: number
  readonly serde: SerdeDescription
  /** Marks the `writeVersion`. If no item has it, the last one is written. */
  readonly isWritten?: boolean
}

/** The versions that a serde writes and reads. 0 stands for bytes without a version prefix. */
export interface VersionRange {
  readonly writeVersion: number
  readonly minVersion: number
  readonly maxVersion: number
}

/** The range of every serde but `Serdes.versioned`. */
export const UNVERSIONED: VersionRange = { writeVersion: 0, minVersion: 0, maxVersion: 0 }

const VERSIONED_NAME = /^(.*<|)versioned(>*)$/

interface PairedVersions {
  readonly before: readonly Version[]
  readonly after: readonly Version[]
  readonly oldRange: VersionRange
  readonly newRange: VersionRange
}

/** A list serde omits the length prefix for these element types, so it can read them only with the same inner serde. */
const FIXED_SIZE_LIST = /list<(short|integer|float|long|double|uuid)>/

function getVersions({ schema }: SerdeDescription): Version[] | undefined {
  const isVersion = (candidate: Version): boolean =>
    Number.isInteger(candidate?.version) && typeof candidate.serde?.name === 'string'
  return Array.isArray(schema) && schema.length > 0 && schema.every(isVersion) ? schema : undefined
}

/** Returns the versions that `serde`, or the versioned serde inside its wrappers, writes and reads. */
export function getVersionRange(serde: SerdeDescription | undefined): VersionRange {
  const versions = serde && VERSIONED_NAME.test(serde.name) ? getVersions(serde) : undefined
  if (!versions) return UNVERSIONED
  const [oldest, maxVersion] = [versions[0]!.version, versions.at(-1)!.version]
  const markedVersion = versions.find(({ isWritten }) => isWritten)?.version
  const writeVersion = markedVersion === 1 ? 0 : (markedVersion ?? maxVersion)
  return { writeVersion, minVersion: oldest === 1 ? 0 : oldest, maxVersion }
}

/** Whether a serde with the range `reader` reads the version that a serde with the range `writer` writes. */
export function canReadVersion(reader: VersionRange, writer: VersionRange): boolean {
  return reader.minVersion <= writer.writeVersion && writer.writeVersion <= reader.maxVersion
}

/** Returns the unversioned serde that writes the same bytes as `serde`, if that has `writeVersion: 1`. */
export function findUnversionedEquivalent(serde: SerdeDescription): SerdeDescription | undefined {
  const range = getVersionRange(serde)
  if (range === UNVERSIONED || range.writeVersion > 0) return undefined
  const inner = getVersions(serde)![0]!.serde
  const name = serde.name.replace(VERSIONED_NAME, (_, prefix, suffix) => prefix + inner.name + suffix)
  return FIXED_SIZE_LIST.test(name) && !FIXED_SIZE_LIST.test(inner.name) ? undefined : { ...inner, name }
}

/** The versions of both sides, if the new serde has versions and the same wrappers around them as the old one. */
export function pairVersions(oldSerde: SerdeDescription, newSerde: SerdeDescription): PairedVersions | undefined {
  const [, wrapperPrefix, wrapperSuffix] = VERSIONED_NAME.exec(newSerde.name) ?? []
  const after = getVersions(newSerde)
  if (wrapperPrefix === undefined || !after || !oldSerde.name.startsWith(wrapperPrefix)) return undefined
  const ranges = { oldRange: getVersionRange(oldSerde), newRange: getVersionRange(newSerde) }
  if (oldSerde.name === newSerde.name)
    return getVersions(oldSerde) && { before: getVersions(oldSerde)!, after, ...ranges }
  if (
    wrapperPrefix.endsWith('list<') &&
    FIXED_SIZE_LIST.test(oldSerde.name.slice(wrapperPrefix.length - 'list<'.length))
  )
    return undefined
  const name = oldSerde.name.slice(wrapperPrefix.length, oldSerde.name.length - wrapperSuffix!.length)
  return { before: [{ version: 1, serde: { ...oldSerde, name } }], after, ...ranges }
}

/** Checks that each version in `before` is still in `after`, with a serde that `compare` reports as compatible. */
export function compareVersions(
  subject: string,
  { before, after, oldRange, newRange }: PairedVersions,
  compare: (version: number, oldSerde: SerdeDescription, newSerde: SerdeDescription) => Finding[],
): Finding[] {
  const [oldWriteVersion, newWriteVersion] = [Math.max(1, oldRange.writeVersion), Math.max(1, newRange.writeVersion)]
  const findings = before.flatMap(({ version, serde }) => {
    const matchingVersion = after.find((candidate) => candidate.version === version)
    if (matchingVersion) return compare(version, serde, matchingVersion.serde)
    if (version > oldWriteVersion) return []
    const change = `${subject} no longer reads version ${version}.`
    if (version === oldWriteVersion)
      return createFinding('loses-state', change, 'That is what was written last. Keep it in upgrades.')
    return createFinding(
      'unknown',
      change,
      'Entries keep that version until they are written again. Check that none is left.',
    )
  })
  const change = `${subject} now writes version ${newWriteVersion}.`
  if (!canReadVersion(oldRange, newRange)) {
    const hint =
      newWriteVersion > oldWriteVersion ? ` To avoid both, deploy with writeVersion: ${oldWriteVersion} first.` : ''
    const effect = `The old release cannot read that, so new instances wait until all old ones are gone, and you cannot roll back.${hint}`
    findings.push(createFinding('one-way', change, effect))
  } else if (newWriteVersion !== oldWriteVersion) {
    findings.push(createFinding('safe', change, 'The old release can read that.'))
  }
  return findings
}
