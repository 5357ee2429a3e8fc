import { ConfigError, SerdeError } from '#common'

/** Describes the type of `value` without including the value, which may be sensitive. */
export function describeType(value: unknown): string {
  if (value === null || value === undefined) return String(value)
  const name = typeof value === 'object' ? (Object.getPrototypeOf(value)?.constructor?.name ?? 'Object') : typeof value
  return `${/^[aeio]/i.test(name) ? 'an' : 'a'} ${name === 'Object' ? 'object' : name}`
}

/** Creates the error for an unserializable value. `reason` must not quote the value. */
export function createWriteError(serde: string, reason: string, cause?: unknown): SerdeError {
  return new SerdeError('UNWRITABLE_VALUE', `The ${serde} serde cannot write this value: ${reason}.`, { cause })
}

/** Creates the error for a `value` that does not have the `expected` type. */
export function createTypeError(serde: string, expected: string, value: unknown): SerdeError {
  return createWriteError(serde, `it expects ${expected}, but got ${describeType(value)}`)
}

/** Creates the error for bytes that cannot be deserialized. `reason` must not quote them. */
export function createReadError(serde: string, reason: string, cause?: unknown): SerdeError {
  return new SerdeError('UNREADABLE_BYTES', `The ${serde} serde cannot read these bytes: ${reason}.`, { cause })
}

/** Creates the error for `bytes` that do not have the `expected` length. */
export function createLengthError(serde: string, expected: number, bytes: Uint8Array): SerdeError {
  return createReadError(
    serde,
    `it needs exactly ${expected} ${expected === 1 ? 'byte' : 'bytes'}, but got ${bytes.length}, so another serde may have written them`,
  )
}

/** Creates the error for an invalid argument to a function that creates or binds a serde. */
export function createSerdeConfigError(message: string, cause?: unknown): ConfigError {
  return new ConfigError('INVALID_SERDE', message, { cause })
}

/** Throws unless `serde` has the methods `serialize` and `deserialize`. */
export function requireSerde(serde: any, label: string): void {
  if (typeof serde?.serialize === 'function' && typeof serde.deserialize === 'function') return
  const hint = typeof serde === 'function' ? ' Call it first, as in Serdes.json().' : ''
  throw createSerdeConfigError(
    `${label} must be a serde, with serialize and deserialize, not ${describeType(serde)}.${hint}`,
  )
}

/** Throws unless `options` is an object whose keys are all in `knownOptions`. */
export function requireOptions(options: unknown, knownOptions: readonly string[], owner: string): void {
  if (typeof options !== 'object' || options === null) {
    throw createSerdeConfigError(
      `${owner} takes an object with ${knownOptions.join(', ')}, not ${describeType(options)}.`,
    )
  }
  const unknownOption = Object.keys(options).find((key) => !knownOptions.includes(key))
  if (unknownOption !== undefined)
    throw createSerdeConfigError(`${owner} has no option "${unknownOption}". It takes ${knownOptions.join(', ')}.`)
}
