import { type Serde, type SerdeDescription, SerdeError } from '#common'
import { createReadError, createSerdeConfigError, createWriteError, requireOptions, requireSerde } from './errors.ts'

/** Describes an earlier version of a value, and how to convert it to the next version. */
interface Upgrade<Old, Next> {
  readonly version: number
  /** The serde that wrote this version. */
  readonly serde: Serde<Old>
  readonly upgrade: (value: Old) => NoInfer<Next>
  /** The inverse of `upgrade`. Required from `writeVersion` on. */
  readonly downgrade?: ((value: NoInfer<Next>) => NoInfer<Old>) | undefined
}

/** The return types of the upgrades: each returns the next one's input, and the last returns the current type. */
type NextTypes<Olds, T> = Olds extends readonly [unknown, ...infer Later] ? [...Later, T] : []

/** Options of `Serdes.versioned`. */
export interface VersionedOptions<T, Olds extends readonly unknown[]> {
  /** The current version, from 1 to 65,535. Bytes without a version count as version 1. */
  readonly version: number
  readonly serde: Serde<T>
  /** The version that is written, for a rollout in two steps. Default `version`. */
  readonly writeVersion?: number | undefined
  /** The earlier versions that may still be stored. List them oldest first, without gaps. */
  readonly upgrades?: {
    readonly [Step in keyof Olds]: Upgrade<Olds[Step], NextTypes<Olds, T>[Step & keyof NextTypes<Olds, T>]>
  }
}

// No text, JSON or registry record has this prefix, and as a long it is outside the safe integer range.
const MAGIC = Buffer.from([0xfe, 0x4d, 0x52, 0x56, 0xff, 0xc0])
const PREFIX_SIZE = MAGIC.length + 2
const MAX_VERSION = 0xffff

type Step = Upgrade<any, any>

function hasPrefix(bytes: Uint8Array): boolean {
  return bytes.length >= PREFIX_SIZE && bytes[0] === MAGIC[0] && MAGIC.every((byte, index) => bytes[index] === byte)
}

function splitVersion(bytes: Buffer): { version: number; body: Buffer } {
  return hasPrefix(bytes)
    ? { version: bytes.readUInt16BE(MAGIC.length), body: bytes.subarray(PREFIX_SIZE) }
    : { version: 1, body: bytes }
}

function checkOptions(version: number, serde: unknown, upgrades: readonly Step[]): void {
  if (!Number.isInteger(version) || version < 1 || version > MAX_VERSION) {
    throw createSerdeConfigError(`The version of Serdes.versioned must be an integer from 1 to ${MAX_VERSION}.`)
  }
  requireSerde(serde, 'The serde of Serdes.versioned')
  if (!Array.isArray(upgrades) || upgrades.length >= version) {
    throw createSerdeConfigError(
      `The upgrades of Serdes.versioned must be an array of versions below ${version}, one for each.`,
    )
  }
  for (const [index, step] of upgrades.entries()) {
    const expectedVersion = version - upgrades.length + index
    requireOptions(step, ['version', 'serde', 'upgrade', 'downgrade'], 'An upgrade')
    if (step.version !== expectedVersion) {
      const rule = 'List the earlier versions oldest first, without a gap.'
      throw createSerdeConfigError(
        `Upgrade ${index + 1} of Serdes.versioned must be for version ${expectedVersion}. ${rule}`,
      )
    }
    requireSerde(step.serde, `The serde of version ${expectedVersion}`)
    if (typeof step.upgrade !== 'function')
      throw createSerdeConfigError(`Version ${expectedVersion} needs the function upgrade.`)
  }
}

/** Returns the steps that convert a value of `version` to `writeVersion`, newest first. */
function getDowngrades(version: number, writeVersion: number, upgrades: readonly Step[]): Step[] {
  const oldest = version - upgrades.length
  if (!Number.isInteger(writeVersion) || writeVersion < oldest || writeVersion > version)
    throw createSerdeConfigError(
      `The writeVersion of Serdes.versioned must be an integer from ${oldest} to ${version}.`,
    )
  const steps = upgrades.slice(writeVersion - oldest).toReversed()
  const invalidStep = steps.find(({ downgrade }) => typeof downgrade !== 'function')
  if (!invalidStep) return steps
  throw createSerdeConfigError(
    `Version ${invalidStep.version} needs the function downgrade, because writeVersion is ${writeVersion}.`,
  )
}

function applyDowngrade(value: unknown, { version, downgrade }: Step): unknown {
  let result: any
  try {
    result = downgrade!(value)
  } catch (error) {
    throw createWriteError('versioned', `the downgrade to version ${version} threw`, error)
  }
  rejectPromise(result, 'downgrade to', version)
  if (result === undefined || result === null)
    throw createWriteError('versioned', `the downgrade to version ${version} returned nothing`)
  return result
}

function rejectPromise(result: any, conversion: string, version: number): void {
  if (typeof result?.then !== 'function') return
  result.then(undefined, () => {})
  throw createSerdeConfigError(`The ${conversion} version ${version} returned a promise. Serdes are synchronous.`)
}

function applyUpgrade(value: unknown, { version, upgrade }: Step): unknown {
  let result: any
  try {
    result = upgrade(value)
  } catch (error) {
    throw createReadError('versioned', `the upgrade from version ${version} threw`, error)
  }
  rejectPromise(result, 'upgrade from', version)
  // A store would treat null as a missing entry.
  if (result === undefined || result === null)
    throw createReadError('versioned', `the upgrade from version ${version} returned nothing`)
  return result
}

function createVersionError(storedVersion: number, oldest: number, current: number): SerdeError {
  const reason =
    storedVersion > current
      ? `is newer than this serde's ${current}. A later release wrote it. Run that release, or add its version to this one`
      : `is older than this serde's oldest, ${oldest}. Add it to upgrades again`
  return new SerdeError('UNKNOWN_VALUE_VERSION', `The value has version ${storedVersion}, which ${reason}.`)
}

export function createVersionedSerde<T, Olds extends readonly unknown[] = []>(
  options: VersionedOptions<T, Olds>,
): Serde<T> {
  requireOptions(options, ['version', 'serde', 'writeVersion', 'upgrades'], 'Serdes.versioned')
  const { version, serde, writeVersion = version } = options
  const upgrades = (options.upgrades ?? []) as readonly Step[]
  checkOptions(version, serde, upgrades)
  const oldest = version - upgrades.length
  const serdes: Serde<any>[] = [...upgrades.map((step) => step.serde), serde]
  const downgrades = getDowngrades(version, writeVersion, upgrades)
  const writeSerde = serdes[writeVersion - oldest]!
  const prefix = Buffer.concat([MAGIC, Buffer.of(writeVersion >> 8, writeVersion & 0xff)])
  // The previous release may have no versioned serde.
  const omitsPrefix = writeVersion === 1 && version > 1

  const versioned: Serde<T> = {
    serialize(value, context) {
      if (context?.isKey) throw createWriteError('versioned', 'it is a key, and a new version would change its bytes')
      const body = writeSerde.serialize(downgrades.reduce<unknown>(applyDowngrade, value), context)
      if (body && omitsPrefix && !hasPrefix(body)) return body
      return body && Buffer.concat([prefix, body])
    },
    deserialize(bytes, context) {
      const { version: storedVersion, body } = splitVersion(bytes)
      const writer = serdes[storedVersion - oldest]
      if (writer === undefined) throw createVersionError(storedVersion, oldest, version)
      let value = writer.deserialize(body, context)
      for (let step = storedVersion - oldest; step < upgrades.length; step++)
        value = applyUpgrade(value, upgrades[step]!)
      return value
    },
    describe: (): SerdeDescription => ({
      name: 'versioned',
      schema: serdes.map((versionSerde, index) => ({
        version: oldest + index,
        serde: versionSerde.describe?.() ?? { name: 'unknown' },
        ...(writeVersion < version && oldest + index === writeVersion && { isWritten: true }),
      })),
    }),
  }
  if (writeSerde.prepare) versioned.prepare = (context) => writeSerde.prepare!(context)
  if (serdes.some((versionSerde) => versionSerde.ready)) {
    versioned.ready = (bytes, context) => {
      const { version: storedVersion, body } = splitVersion(bytes)
      return serdes[storedVersion - oldest]?.ready?.(body, context)
    }
  }
  return versioned
}
