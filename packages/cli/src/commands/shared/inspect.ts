import { planTopology, type TopologyPlan } from '#core/internal'
import { type Session, withSession } from '../../cluster/session.ts'
import { createStepPrinter } from '../../progress.ts'
import { type Columns, createCellFormatter, formatTimestamp } from '../../records/listing.ts'
import { type Command, EXIT_CODES, type Flags, type Terminal } from './command.ts'
import { FORMAT_HELP, FORMAT_OPTION } from './options.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './settings.ts'

/** The options of every command that prints records or store entries. */
export const INSPECT_OPTIONS: Command['options'] = { ...SETTINGS_OPTIONS, ...FORMAT_OPTION }

/** The `--help` text for `INSPECT_OPTIONS`. */
export const INSPECT_HELP: string = `${FORMAT_HELP}\n${SETTINGS_HELP}`

/** Loads the module at `path`, opens a session, and runs `callback` with it and the topology plan. */
export async function runInspection(
  path: string,
  flags: Flags,
  terminal: Terminal,
  callback: (session: Session, plan: TopologyPlan) => Promise<void>,
): Promise<number> {
  const { topology, config } = await loadConfiguredApplication(path, flags, terminal)
  const plan = planTopology(topology, { applicationId: config.applicationId, serdes: config.serdes })
  await withSession(config, (session) => callback(session, plan), createStepPrinter(terminal))
  return EXIT_CODES.ok
}

/** The columns of a store's entry. */
export const ENTRY_COLUMNS: Columns = {
  TIME: ({ timestamp }) => formatTimestamp(timestamp),
  KEY: (item) =>
    createCellFormatter('key')(item) +
    (item.window ? ` [${formatTimestamp(item.window.start)}, ${formatTimestamp(item.window.end)}]` : ''),
  VALUE: createCellFormatter('value'),
}

/** The columns of a record. */
export const RECORD_COLUMNS: Columns = {
  PARTITION: ({ partition }) => partition,
  OFFSET: ({ offset }) => offset,
  ...ENTRY_COLUMNS,
  HEADERS: ({ headers }) => headers.map((pair: unknown[]) => `${pair[0]}=${String(pair[1]).slice(0, 200)}`).join(' '),
}
