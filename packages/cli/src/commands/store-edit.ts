import { createUsageError } from '../errors.ts'
import { withProgressBar } from '../progress.ts'
import { formatJsonLine } from '../records/listing.ts'
import { exportStore } from '../stores/export-store.ts'
import { type ImportPlan, importStore } from '../stores/import-store.ts'
import { type EntryChange, repairStore } from '../stores/repair-store.ts'
import { quoteName } from '../text-format.ts'
import { type Command, EXIT_CODES, type Flags, type Terminal } from './shared/command.ts'
import { parseIntegerOption, parseTime } from './shared/options.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'

const WRITE_HELP = "Without --execute it only shows its plan. It refuses while the application's group has members."
const EXECUTE_HELP = '  --execute                  apply the plan'
const REPAIR_OPTIONS = {
  ...SETTINGS_OPTIONS,
  expect: { type: 'string' },
  'window-start': { type: 'string' },
  'window-end': { type: 'string' },
  sequence: { type: 'string' },
  partition: { type: 'string' },
  timestamp: { type: 'string' },
  execute: { type: 'boolean' },
} as const
const REPAIR_HELP = `${WRITE_HELP}
A key or value is text if the store's are, and else JSON, or 0x and the bytes in hex. A TIME is milliseconds, or like 2025-01-31T08:00:00Z.

  --expect VALUE             only if the entry has this value
  --window-start TIME        the entry's window or session
  --window-end TIME          the end of its session
  --sequence N               one of a window's entries, in a store that retains duplicates
  --partition N              the partition of a new key, if the store does not use the default partitioner
  --timestamp TIME           the entry's timestamp, or its version
${EXECUTE_HELP}`

function printOutcome({ execute }: Flags, terminal: Terminal): number {
  terminal.print(execute ? '\nDone.\n' : '\nNothing was changed. Add --execute to do this.\n')
  return EXIT_CODES.ok
}

/** `millrace store export` */
export const storeExportCommand: Command = {
  summary: "Write a store's entries to a JSON Lines file",
  operands: ['MODULE', 'NAME', 'FILE'],
  options: SETTINGS_OPTIONS,
  help: `It reads the changelog, so it writes what was last committed, and the application may be running.

${SETTINGS_HELP}`,

  async run([path, store, file], flags, terminal): Promise<number> {
    const { topology, config } = await loadConfiguredApplication(path!, flags, terminal)
    const { entryCount } = await withProgressBar(terminal, (onProgress) =>
      exportStore(topology, config, store!, file!, { onProgress }),
    )
    terminal.warn(`Entries written to ${file}: ${entryCount}.`)
    return EXIT_CODES.ok
  },
}

function formatImportPlan(store: string, { putCount, deleteCount, expiredCount, isFirstStart }: ImportPlan): string {
  const lines = [
    `Change the store ${quoteName(store)}, and keep its other entries:`,
    `  Entries to add or replace: ${putCount}`,
    `  Entries to delete: ${deleteCount}`,
    expiredCount > 0 && `  Entries that are already past the store's retention: ${expiredCount}`,
    isFirstStart && "Create the internal topics, and commit the start offsets of the store's inputs.",
  ]
  return `${lines.filter(Boolean).join('\n')}\n`
}

/** `millrace store import` */
export const storeImportCommand: Command = {
  summary: "Write a JSON Lines file's entries to a stopped application's store",
  operands: ['MODULE', 'NAME', 'FILE'],
  options: { ...SETTINGS_OPTIONS, execute: { type: 'boolean' } },
  help: `${WRITE_HELP}
Each line is like {"key":"ann","value":120}. A null value deletes the key. If any line is invalid, nothing is written.

${EXECUTE_HELP}
${SETTINGS_HELP}`,

  async run([path, store, file], flags, terminal): Promise<number> {
    const { topology, config } = await loadConfiguredApplication(path!, flags, terminal)
    const onPlan = (plan: ImportPlan): void => {
      terminal.showStatus?.('')
      terminal.print(formatImportPlan(store!, plan))
    }
    await withProgressBar(terminal, (onProgress) =>
      importStore(topology, config, store!, file!, { execute: flags.execute === true, onPlan, onProgress }),
    )
    return printOutcome(flags, terminal)
  },
}

function parseTimeFlag(flags: Flags, name: string): number | undefined {
  const text = flags[name] as string | undefined
  if (text === undefined) return undefined
  return /^-?\d+$/.test(text) ? Number(text) : parseTime(`--${name}`, text, 'milliseconds, or ')
}

function formatChanges(store: string, changes: readonly EntryChange[]): string {
  const formatEntry = (entry: unknown): string => (entry === null ? '(absent)' : formatJsonLine(entry))
  if (changes.length === 0) return `The store ${quoteName(store)} has no such entry.\n`
  return changes
    .map(
      ({ partition, before, after }) =>
        `Change partition ${partition} of the store ${quoteName(store)}:\n  Before: ${formatEntry(before)}\n  After:  ${formatEntry(after)}\n`,
    )
    .join('')
}

async function runRepair(
  [path, store, key, value]: readonly string[],
  flags: Flags,
  terminal: Terminal,
): Promise<number> {
  const [start, end] = [parseTimeFlag(flags, 'window-start'), parseTimeFlag(flags, 'window-end')]
  if (start === undefined && end !== undefined) throw createUsageError('--window-end requires --window-start.')
  if (flags['expect-absent'] && flags.expect !== undefined)
    throw createUsageError('--expect and --expect-absent exclude each other.')
  const request = {
    key,
    value: value ?? null,
    window: start === undefined ? undefined : { start, end },
    sequence: parseIntegerOption(flags, 'sequence'),
    partition: parseIntegerOption(flags, 'partition'),
    timestamp: parseTimeFlag(flags, 'timestamp'),
    expect: flags['expect-absent'] ? null : flags.expect,
    execute: flags.execute === true,
    onPlan(changes: readonly EntryChange[]): void {
      terminal.showStatus?.('')
      terminal.print(formatChanges(store!, changes))
    },
  }
  const { topology, config } = await loadConfiguredApplication(path!, flags, terminal)
  await withProgressBar(terminal, (onProgress) =>
    repairStore({ topology, config, store: store! }, { ...request, onProgress }, (codec, text) =>
      codec.serializeText(text as string),
    ),
  )
  return printOutcome(flags, terminal)
}

/** `millrace store put` */
export const storePutCommand: Command = {
  summary: "Set one entry of a stopped application's store",
  operands: ['MODULE', 'NAME', 'KEY', 'VALUE'],
  options: { ...REPAIR_OPTIONS, 'expect-absent': { type: 'boolean' } },
  help: `${REPAIR_HELP}\n  --expect-absent            only if there is no such entry\n${SETTINGS_HELP}`,
  run: runRepair,
}

/** `millrace store delete` */
export const storeDeleteCommand: Command = {
  summary: "Delete one key from a stopped application's store",
  operands: ['MODULE', 'NAME', 'KEY'],
  options: REPAIR_OPTIONS,
  help: `${REPAIR_HELP}\n${SETTINGS_HELP}`,
  run: runRepair,
}
