import { isUtf8 } from 'node:buffer'
import { createSerdeConfigError } from './errors.ts'

/** The option that turns off a serde's checks for changed values. */
export interface LossyOptions {
  /**
   * Whether to accept a value that the format changes, instead of throwing. Malformed text is then replaced, numbers
   * are rounded, and what the format cannot represent is omitted. Default false.
   */
  readonly lossy?: boolean
}

/** Returns the validated option `lossy`. */
export function isLossy({ lossy = false }: LossyOptions): boolean {
  if (typeof lossy !== 'boolean') throw createSerdeConfigError('The option lossy must be true or false.')
  return lossy
}

/** Whether decoding `bytes` from `start` to `end` as `text` replaced a malformed sequence. The search is free for Latin-1 text. */
export function isMalformedUtf8(text: string, bytes: Uint8Array, start = 0, end?: number): boolean {
  return text.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end))
}

/** Whether a 32-bit float represents `value`, apart from rounding a fraction or a number beyond the safe integers. */
export function fitsFloat32(value: number): boolean {
  const rounded = Math.fround(value)
  return rounded === value || !(Number.isSafeInteger(value) || Math.abs(rounded) === Infinity)
}

/** Describes a property for an error message. A name that is not an identifier may be data, and is omitted. */
export function describeProperty(name: string): string {
  return /^[A-Za-z_]\w{0,63}$/.test(name) ? `the property "${name}"` : 'a property'
}
