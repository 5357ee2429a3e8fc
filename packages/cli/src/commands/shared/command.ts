import { createUsageError } from '../../errors.ts'
import { quoteName } from '../../text-format.ts'

/** Exit codes. `failed` is a negative result, such as a diff at its threshold; `invalidUsage` is invalid input. */
export const EXIT_CODES = { ok: 0, failed: 1, invalidUsage: 2 } as const

/** A command's output streams. */
export interface Terminal {
  /** The command's result, on standard output. */
  print(text: string): void
  /** One line on standard error. */
  warn(line: string): void
  /** Replaces the last status line on standard error, or erases it if `line` is empty. Absent unless that is a TTY. */
  readonly showStatus?: ((line: string) => void) | undefined
}

/** The parsed options of a command, keyed by long name. */
export type Flags = Readonly<Record<string, string | boolean | string[] | undefined>>

/** A subcommand of `millrace`. */
export interface Command {
  readonly summary: string
  /** The names of its arguments, all required. */
  readonly operands: readonly string[]
  readonly options: Readonly<Record<string, { readonly type: 'string' | 'boolean'; readonly multiple?: boolean }>>
  /** What `--help` prints below the usage line. */
  readonly help: string
  /** Whether the application may write to standard output. Otherwise its output is redirected to standard error. */
  readonly sharesOutput?: boolean
  /** Resolves with the exit code. */
  run(operands: readonly string[], flags: Flags, terminal: Terminal): Promise<number>
}

/** Returns the value of option `name`, which must be in `choices`. The default is `choices[0]`. */
export function parseChoiceOption<T extends string>(flags: Flags, name: string, choices: readonly T[]): T {
  const value = flags[name] ?? choices[0]
  if (choices.includes(value as T)) return value as T
  throw createUsageError(`--${name} must be one of ${choices.join(', ')}, not ${quoteName(String(value))}.`)
}
