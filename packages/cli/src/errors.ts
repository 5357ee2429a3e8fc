import { MillraceError } from '#common'

/** Invalid command usage, or unreadable input. */
export class CommandError extends MillraceError {}

/** Creates the error for an invalid argument or option. */
export function createUsageError(message: string): CommandError {
  return new CommandError('INVALID_USAGE', message)
}

/** Creates the error for invalid contents of `file`. `line` is undefined if the error has no location. */
export function createFileError(file: string, line: number | undefined, message: string): CommandError {
  return new CommandError('UNREADABLE_FILE', `${file}${line === undefined ? '' : `, line ${line}`}: ${message}`)
}

/** Creates the error for a record, store entry or topic that does not exist. */
export function createNotFoundError(message: string): CommandError {
  return new CommandError('NOT_FOUND', message)
}

/** Whether a serde's `prepare` has failed because the registry lacks the schema that it writes. */
export function isUnregisteredSchemaError(error: unknown): boolean {
  return error instanceof MillraceError && error.code === 'SCHEMA_NOT_REGISTERED'
}
