import { getErrorMessage, MillraceError } from '#common'
import { redactDriverError, StorageError } from '../model/errors.ts'
import { createUnmappedColumnError } from '../sql/table.ts'

interface ServerError {
  readonly severity?: string
  readonly code?: string
  readonly constraint?: string
  readonly column?: string
  /** The server function that raised the error. Unlike the message, it does not depend on the locale. */
  readonly routine?: string
  /** The source file of `routine`. */
  readonly file?: string
  /** The call stack, one frame per line. */
  readonly where?: string
}

// By SQLSTATE. Cardinality, data and constraint errors, a view's check, an oversized or too deep value, a trigger's RAISE.
const REJECTED_CODE_PATTERN = /^(21|22|23|44|54|P0)/
// Connection, deadlock, resources, shutdown and I/O; a standby after a failover; an idle transaction; a lock.
const RETRIABLE_CODE_PATTERN = /^(08|40|53|57|58|25006|25P03|55P03|55006)/
// Poolers return these codes at their connection limit, or after they switch the server session.
const POOLER_ERROR_CODES = ['XX000', '26000', '42P05']
// Statement timeout and transaction timeout.
const TIMEOUT_CODES = ['57014', '25P04']
// Classes whose messages describe the connection, the schema or the server, and never a row.
const SAFE_MESSAGE_CODE_PATTERN = /^(08|0A|25|26|28|3D|3F|40|42|53|55|57|58)/
// The parsers of some types, such as hstore, ltree and tsquery, report invalid input as an internal or syntax error.
const PARSER_ERROR_CODES = ['XX000', '42601']
const PARSER_FILE_PATTERN = /^(\w+_io|tsquery|tsvector\w*|jsonpath\w*|_int_bool)\.[cly]$/
const BIND_PARAMETER_PATTERN = /^[^\n]*\$\d+[^\n]*$/
const NOT_NULL_VIOLATION = '23502'
const SEQUENCE_EXHAUSTED = '2200H'

/** Whether the role lacks a privilege. */
export function isPermissionDenied(cause: unknown): boolean {
  return (Object(cause) as ServerError).code === '42501'
}

function isInvalidInput({ code = '', file = '', where = '' }: ServerError): boolean {
  return PARSER_ERROR_CODES.includes(code) && (PARSER_FILE_PATTERN.test(file) || BIND_PARAMETER_PATTERN.test(where))
}

/** Classifies a `pg` error that no row caused as retriable or fatal. */
export function translateError(
  error: unknown,
  table: string,
  reason: string = getErrorMessage(error),
  cause: unknown = error,
): MillraceError {
  if (error instanceof MillraceError) return error
  const { severity, code = '' } = Object(error) as ServerError
  const message = `PostgreSQL cannot load ${table}: ${reason || code}.`
  if (
    severity === undefined ||
    RETRIABLE_CODE_PATTERN.test(code) ||
    POOLER_ERROR_CODES.includes(code) ||
    TIMEOUT_CODES.includes(code)
  ) {
    return new StorageError('STORAGE_UNAVAILABLE', 'retriable', message, { cause })
  }
  return new StorageError('STORAGE_FAILED', 'fatal', `${message} Check the sink's settings and the table.`, { cause })
}

/** Classifies an error from writing or committing rows. A schema error is not attributed to a row. */
export function translateWriteError(error: unknown, table: string, columns: readonly string[]): MillraceError {
  if (error instanceof MillraceError) return error
  if (error instanceof RangeError) {
    return new StorageError('ROW_REJECTED', 'rejected', 'The rows are too large for one statement.', { cause: error })
  }
  const serverError = Object(error) as ServerError
  const { severity, code = '', constraint, column, routine } = serverError
  const cause = severity === undefined ? error : redactDriverError(error)
  if (TIMEOUT_CODES.includes(code) || getErrorMessage(cause) === 'Query read timeout') {
    const message = `PostgreSQL timed out while storing a batch in ${table}: ${getErrorMessage(error)}.`
    return new StorageError('STORAGE_TIMEOUT', 'retriable', message, { cause })
  }
  if (severity === undefined) return translateError(error, table)
  if (!(REJECTED_CODE_PATTERN.test(code) || isInvalidInput(serverError)) || code === SEQUENCE_EXHAUSTED) {
    const isSafe =
      (SAFE_MESSAGE_CODE_PATTERN.test(code) && routine !== 'exec_stmt_raise') || code === SEQUENCE_EXHAUSTED
    return translateError(error, table, isSafe ? getErrorMessage(error) : `SQLSTATE ${code}`, cause)
  }
  if (routine === 'ExecFindPartition') {
    const message = `Table ${table} has no partition for a row. Create that partition, or a DEFAULT one.`
    return new StorageError('STORAGE_FAILED', 'fatal', message, { cause })
  }
  if (code === NOT_NULL_VIOLATION && column && !columns.includes(column))
    return createUnmappedColumnError(column, cause)
  // Omits the server's message, which may contain the value.
  const locationText = constraint ? ` for constraint "${constraint}"` : column ? ` for column "${column}"` : ''
  return new StorageError('ROW_REJECTED', 'rejected', `PostgreSQL returned SQLSTATE ${code}${locationText}.`, { cause })
}
