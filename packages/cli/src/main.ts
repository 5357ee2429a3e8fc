import { parseArgs } from 'node:util'
import { getErrorMessage, MillraceError, redactError } from '#common'
import { describeCommand } from './commands/describe.ts'
import { devCommand } from './commands/dev.ts'
import { diffCommand } from './commands/diff.ts'
import { dlqListCommand, dlqReplayCommand } from './commands/dlq.ts'
import { peekCommand } from './commands/peek.ts'
import { produceCommand } from './commands/produce.ts'
import { resetCommand } from './commands/reset.ts'
import { runCommand } from './commands/run.ts'
import { savepointCreateCommand, savepointInspectCommand, savepointRestoreCommand } from './commands/savepoint.ts'
import { type Command, EXIT_CODES, type Flags, type Terminal } from './commands/shared/command.ts'
import { skipCommand } from './commands/skip.ts'
import { statusCommand } from './commands/status.ts'
import { storeGetCommand, storeScanCommand, storeStatsCommand } from './commands/store.ts'
import { storeDeleteCommand, storeExportCommand, storeImportCommand, storePutCommand } from './commands/store-edit.ts'
import { uiCommand } from './commands/ui.ts'
import { CommandError, createUsageError } from './errors.ts'
import { formatSuggestion, formatTable, quoteName } from './text-format.ts'

/** The commands, by their names of one or two words. */
export const COMMANDS: ReadonlyMap<string, Command> = new Map(
  Object.entries({
    describe: describeCommand,
    diff: diffCommand,
    dev: devCommand,
    run: runCommand,
    status: statusCommand,
    ui: uiCommand,
    peek: peekCommand,
    produce: produceCommand,
    'store get': storeGetCommand,
    'store scan': storeScanCommand,
    'store stats': storeStatsCommand,
    'store export': storeExportCommand,
    'store import': storeImportCommand,
    'store put': storePutCommand,
    'store delete': storeDeleteCommand,
    'dlq list': dlqListCommand,
    'dlq replay': dlqReplayCommand,
    skip: skipCommand,
    reset: resetCommand,
    'savepoint create': savepointCreateCommand,
    'savepoint inspect': savepointInspectCommand,
    'savepoint restore': savepointRestoreCommand,
  }),
)

const HELP = `Usage: millrace COMMAND [options]

${formatTable([...COMMANDS].map(([name, { operands, summary }]) => [`  ${name} ${operands.join(' ')}`, summary]))}
A MODULE is a JavaScript or TypeScript file whose default export, or export "topology", is a Topology or a function
that returns one. It may also export "config".

Exit codes: 0, done; 1, failed, or a diff reached its threshold; 2, a wrong argument, file, module or setting.
"millrace COMMAND --help" lists a command's options. MILLRACE_DEBUG=1 adds stack traces to errors.
`

/** Runs a command line, and resolves with its exit code. It never rejects. */
export async function main(argv: readonly string[], terminal: Terminal): Promise<number> {
  try {
    const { name, args } = splitCommandName(argv)
    if (name === undefined) throw createUsageError(`Name a command.\n\n${HELP.trimEnd()}`)
    if (['--help', '-h', 'help'].includes(name)) {
      const requestedName = splitCommandName(args).name ?? ''
      terminal.print(COMMANDS.has(requestedName) ? formatHelp(requestedName) : HELP)
      return EXIT_CODES.ok
    }
    const command = COMMANDS.get(name)
    const subcommands = [...COMMANDS.keys()].filter((commandName) => commandName.startsWith(`${name} `))
    if (subcommands.length > 0 && (args.includes('--help') || args.includes('-h'))) {
      terminal.print(subcommands.map(formatHelp).join('\n'))
      return EXIT_CODES.ok
    }
    if (subcommands.length > 0)
      throw createUsageError(`Write one of ${subcommands.join(', ')}. See "millrace ${name} --help".`)
    if (!command) {
      const commandNames = [...COMMANDS.keys()].map((commandName) => commandName.split(' ')[0]!)
      throw createUsageError(
        `Unknown command ${quoteName(name)}.${formatSuggestion(name, commandNames)} See "millrace --help".`,
      )
    }
    if (args.includes('--help') || args.includes('-h')) {
      terminal.print(formatHelp(name))
      return EXIT_CODES.ok
    }
    const { operands, flags } = parseArguments(name, command, args)
    return await command.run(operands, flags, terminal)
  } catch (error) {
    printError(error, terminal)
    return isUsageError(error) ? EXIT_CODES.invalidUsage : EXIT_CODES.failed
  }
}

function splitCommandName(argv: readonly string[]): { name: string | undefined; args: string[] } {
  const twoWordName = argv.slice(0, 2).join(' ')
  return COMMANDS.has(twoWordName) ? { name: twoWordName, args: argv.slice(2) } : { name: argv[0], args: argv.slice(1) }
}

function formatUsage(name: string): string {
  return `Usage: millrace ${name} ${COMMANDS.get(name)!.operands.join(' ')} [options]`
}

function formatHelp(name: string): string {
  const { summary, help } = COMMANDS.get(name)!
  return `${formatUsage(name)}\n\n${summary}.\n${help}\n`
}

function parseArguments(
  name: string,
  { options, operands }: Command,
  args: string[],
): { operands: string[]; flags: Flags } {
  let parsed: { values: object; positionals: string[] }
  try {
    parsed = parseArgs({ args, options, allowPositionals: true })
  } catch (error) {
    throw createUsageError(`${getErrorMessage(error)}\nSee "millrace ${name} --help".`)
  }
  const { values, positionals } = parsed
  // An unset shell variable expands to an empty value, which must not select a default.
  const [emptyOption] = Object.entries(values).find(([, value]) => [value].flat().includes('')) ?? []
  if (emptyOption !== undefined) throw createUsageError(`--${emptyOption} must not be empty.`)
  if (positionals.length !== operands.length) {
    const missingOperand = operands[positionals.length]
    throw createUsageError(
      `${missingOperand ? `${missingOperand} is missing` : 'There are too many arguments'}. ${formatUsage(name)}`,
    )
  }
  return { operands: positionals, flags: values as Flags }
}

function isUsageError(error: unknown): boolean {
  if (error instanceof CommandError)
    return ![
      'APPLICATION_RUNNING',
      'NOT_FOUND',
      'RESET_LOSES_DATA',
      'CHANGELOG_LOST',
      'RESTORE_INCOMPLETE',
      'RESTORE_REFUSED',
      'SAVEPOINT_CORRUPTED',
      'SAVEPOINT_FAILED',
      'SPLIT_REFUSED',
      'TRANSACTION_OPEN',
      'UNEXPECTED_VALUE',
    ].includes(error.code)
  return error instanceof MillraceError && ['ConfigError', 'TopologyError'].includes(error.name)
}

function printError(error: unknown, terminal: Terminal): void {
  const code = error instanceof MillraceError && !(error instanceof CommandError) ? ` (${error.code})` : ''
  terminal.warn(`${getErrorMessage(error)}${code}`)
  if (!process.env.MILLRACE_DEBUG) return
  // Print only stack traces: other error fields may contain config values.
  const visitedErrors = new Set<unknown>()
  for (
    let currentError = redactError(error);
    currentError instanceof Error && !visitedErrors.has(currentError);
    currentError = currentError.cause
  ) {
    visitedErrors.add(currentError)
    terminal.warn(currentError.stack ?? '')
  }
}
