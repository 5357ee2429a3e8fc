import { MillraceError } from '#common'

/** Thrown when a test uses the driver or the mock context incorrectly. */
export class TestkitError extends MillraceError {}

/** Returns `value`, or throws if it is not a valid time or duration in milliseconds. */
export function checkMs(name: string, value: number): number {
  if (Number.isSafeInteger(value) && value >= 0) return value
  throw new TestkitError(
    'INVALID_ARGUMENT',
    `${name} must be a non-negative integer number of milliseconds, not ${String(value)}.`,
  )
}
