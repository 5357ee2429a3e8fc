import { createUsageError } from '../errors.ts'
import { withProgressBar } from '../progress.ts'
import { formatJsonLine } from '../records/listing.ts'
import { createSavepoint } from '../savepoints/create.ts'
import { type RestoreReport, restoreSavepoint } from '../savepoints/restore.ts'
import { inspectSavepoint, type SavepointSummary } from '../savepoints/summary.ts'
import { formatTable, quoteName, quoteNames, replaceControlCharacters } from '../text-format.ts'
import { type Command, EXIT_CODES, type Flags } from './shared/command.ts'
import { FORMAT_HELP, FORMAT_OPTION, parseFormatOption } from './shared/options.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'

/** `millrace savepoint create` */
export const savepointCreateCommand: Command = {
  summary: "Save an application's state and offsets, while it runs",
  operands: ['MODULE', 'DIRECTORY'],
  options: {
    ...SETTINGS_OPTIONS,
    ...FORMAT_OPTION,
    'from-state-dir': { type: 'string', multiple: true },
    'accept-data-loss': { type: 'boolean' },
  },
  help: `Running instances pause for at most 10 s. DIRECTORY must be new or empty.

  --from-state-dir PATH      a stopped instance's stateDir, whose files replace lost changelogs; may be repeated
  --accept-data-loss         with --from-state-dir, save the remaining rows even if the files lack updates
${FORMAT_HELP}
${SETTINGS_HELP}`,

  async run([path, directory], flags, terminal): Promise<number> {
    const isText = parseFormatOption(flags) === 'text'
    const { topology, config } = await loadConfiguredApplication(path!, flags, terminal)
    const options = {
      fromStateDirs: flags['from-state-dir'] as string[] | undefined,
      acceptDataLoss: flags['accept-data-loss'] === true,
    }
    const savepoint = await withProgressBar(terminal, (onProgress) =>
      createSavepoint(topology, config, directory!, { ...options, onProgress }),
    )
    for (const warning of savepoint.warnings) terminal.warn(warning)
    terminal.print(isText ? formatSummary(savepoint) : `${formatJsonLine(savepoint)}\n`)
    return EXIT_CODES.ok
  },
}

/** `millrace savepoint inspect` */
export const savepointInspectCommand: Command = {
  summary: 'Show what a savepoint holds, and verify its checksums',
  operands: ['DIRECTORY'],
  options: FORMAT_OPTION,
  help: `\n${FORMAT_HELP}`,

  async run([directory], flags, terminal): Promise<number> {
    const isText = parseFormatOption(flags) === 'text'
    const summary = await withProgressBar(terminal, async (onProgress) => inspectSavepoint(directory!, { onProgress }))
    terminal.print(isText ? `${formatSummary(summary)}\nAll checksums match.\n` : `${formatJsonLine(summary)}\n`)
    return EXIT_CODES.ok
  },
}

/** `millrace savepoint restore` */
export const savepointRestoreCommand: Command = {
  summary: "Give a savepoint's state to a stopped application",
  operands: ['MODULE', 'DIRECTORY'],
  options: {
    ...SETTINGS_OPTIONS,
    ...FORMAT_OPTION,
    rename: { type: 'string', multiple: true },
    drop: { type: 'string', multiple: true },
    replace: { type: 'boolean' },
    'keep-tasks': { type: 'boolean' },
    execute: { type: 'boolean' },
  },
  help: `Without --execute it only shows its plan. It refuses while the application's group has members. If the inputs have a
multiple of the saved partitions, it splits the tasks, with the help of the module's export "split".

  --rename OLD=NEW           restore a store or repartition topic under another name; may be repeated
  --drop NAME                leave out a store or repartition topic; may be repeated
  --replace                  delete the state that the application has
  --keep-tasks               do not split the tasks
  --execute                  apply the plan
${FORMAT_HELP}
${SETTINGS_HELP}`,

  async run([path, directory], flags, terminal): Promise<number> {
    const isText = parseFormatOption(flags) === 'text'
    const rename = parseRenames(flags)
    const { topology, config, split } = await loadConfiguredApplication(path!, flags, terminal)
    const options = {
      rename,
      split,
      drop: flags.drop as string[] | undefined,
      replace: flags.replace === true,
      keepTasks: flags['keep-tasks'] === true,
      execute: flags.execute === true,
    }
    const onPlan = (plan: RestoreReport): void => {
      terminal.showStatus?.('')
      if (isText) terminal.print(formatRestorePlan(plan))
    }
    const report = await withProgressBar(terminal, (onProgress) =>
      restoreSavepoint(topology, config, directory!, { ...options, onProgress, onPlan }),
    )
    if (!isText) terminal.print(`${formatJsonLine(report)}\n`)
    else terminal.print(report.isExecuted ? '\nDone.\n' : '\nNothing was changed. Add --execute to do this.\n')
    return EXIT_CODES.ok
  },
}

function parseRenames(flags: Flags): Record<string, string> {
  const renames = new Map<string, string>()
  for (const text of (flags.rename as string[] | undefined) ?? []) {
    const [, oldName, newName] = /^([^=]+)=([^=]+)$/.exec(text) ?? []
    if (oldName === undefined) throw createUsageError(`--rename must be like totals=balances, not ${quoteName(text)}.`)
    if (renames.has(oldName)) throw createUsageError(`--rename names ${quoteName(oldName)} twice.`)
    renames.set(oldName, newName!)
  }
  return Object.fromEntries(renames)
}

function formatSection(header: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  return rows.length === 0 ? '' : formatTable([header, ...rows])
}

function formatSummary({
  id,
  applicationId,
  createdAt,
  stores,
  unsavedStores,
  repartitions,
  offsets,
}: SavepointSummary): string {
  const sections = [
    `${replaceControlCharacters(`Savepoint ${id} of ${applicationId}, from ${createdAt}`)}\n`,
    formatSection(
      ['STORE', 'KIND', 'PARTITIONS', 'RECORDS', 'BYTES'],
      stores.map(({ name, kind, partitionCount, recordCount, bytes }) => [
        name,
        kind,
        partitionCount,
        recordCount,
        bytes,
      ]),
    ),
    formatSection(
      ['REPARTITION TOPIC', 'PARTITIONS', 'UNPROCESSED RECORDS'],
      repartitions.map(({ topic, partitionCount, recordCount }) => [topic, partitionCount, recordCount]),
    ),
    formatSection(
      ['INPUT', 'PARTITION', 'OFFSET', 'TIME'],
      offsets.map(({ topic, partition, offset, timeMs }) => [
        topic,
        partition,
        offset,
        (timeMs >= 0 && new Date(timeMs).toJSON()) || '-',
      ]),
    ),
    unsavedStores.length > 0 && `Not saved, because logging is disabled: ${quoteNames(unsavedStores)}\n`,
  ]
  return sections.filter(Boolean).join('\n')
}

function formatRestorePlan({
  savepointId,
  applicationId,
  topics,
  emptyStores,
  deletedTopics,
  offsets,
  warnings,
}: RestoreReport): string {
  const sections = [
    `${replaceControlCharacters(`Restore savepoint ${savepointId} to ${applicationId}.`)}\n`,
    deletedTopics.length > 0 && `Delete, with their state:\n${deletedTopics.map((topic) => `  ${topic}\n`).join('')}`,
    formatSection(
      ['SAVED', 'WRITTEN TO', 'RECORDS', 'PARTITIONS'],
      topics.map(({ savedName, topic, recordCount, savedPartitionCount, partitionCount }) => [
        savedName,
        topic,
        recordCount,
        partitionCount === savedPartitionCount
          ? partitionCount
          : `${savedPartitionCount}, split into ${partitionCount}`,
      ]),
    ),
    formatSection(
      ['INPUT', 'PARTITION', 'OFFSET'],
      offsets.map(({ topic, partition, offset }) => [topic, partition, offset]),
    ),
    emptyStores.length > 0 && `These stores get no saved state: ${quoteNames(emptyStores)}\n`,
    ...warnings.map((warning) => `${warning}\n`),
    'The input after these offsets is processed from the saved state. Output that was already written for it is written again.\n',
  ]
  return sections.filter(Boolean).join('\n')
}
