import type { TopologyDescription } from '#core'
import { planTopology } from '#core/internal'
import {
  executeReset,
  planReset,
  type ResetPlan,
  type ResetRequest,
  type ResetTarget,
  requireNoDataLoss,
  requireNoGrownTables,
} from '../cluster/reset.ts'
import { withSession } from '../cluster/session.ts'
import { createUsageError } from '../errors.ts'
import { describeApplication } from '../input/module.ts'
import { createStepPrinter } from '../progress.ts'
import { formatJsonLine } from '../records/listing.ts'
import { formatTable, quoteName, quoteNames } from '../text-format.ts'
import { type Command, EXIT_CODES, type Flags } from './shared/command.ts'
import { encodeResetPlan } from './shared/json-output.ts'
import { FORMAT_HELP, FORMAT_OPTION, parseFormatOption, parseTime } from './shared/options.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'

/** `millrace reset` */
export const resetCommand: Command = {
  summary: "Move a stopped application's offsets, and delete its internal topics",
  operands: ['MODULE'],
  options: {
    ...SETTINGS_OPTIONS,
    ...FORMAT_OPTION,
    to: { type: 'string' },
    topic: { type: 'string', multiple: true },
    'keep-state': { type: 'boolean' },
    'only-invalid': { type: 'boolean' },
    'accept-data-loss': { type: 'boolean' },
    'rebuild-grown-tables': { type: 'boolean' },
    'also-delete': { type: 'string', multiple: true },
    execute: { type: 'boolean' },
  },
  help: `Without --execute it only shows its plan. It refuses while the application's group has members. The topics of tables
go to their start, whatever --to says.

  --to TARGET                earliest (the default), latest, current, or a time such as 2025-01-31T08:00:00Z
  --topic TOPIC=TARGET       another target for one input, even a table's; may be repeated
  --keep-state               only move offsets, and leave those of tables; with --topic and no --to, only those named
  --only-invalid             with --keep-state, only move offsets that are missing or outside the log, even a table's
  --accept-data-loss         allow a plan that discards rows which cannot be rebuilt
  --rebuild-grown-tables     allow a plan that rebuilds a table whose topic has gained partitions
  --also-delete TOPIC        an internal topic that an earlier version left; may be repeated
  --execute                  apply the plan
${FORMAT_HELP}
${SETTINGS_HELP}`,

  async run([path], flags, terminal): Promise<number> {
    const request = parseResetRequest(flags)
    const isText = parseFormatOption(flags) === 'text'
    const application = await loadConfiguredApplication(path!, flags, terminal)
    const { applicationId, serdes } = application.config
    await withSession(
      application.config,
      async (session) => {
        const description = describeApplication(application)
        const plan = await planReset(
          session,
          description,
          planTopology(application.topology, { applicationId, serdes }),
          request,
        )
        if (isText) terminal.print(formatResetPlan(plan, request, description))
        if (flags.execute && !flags['accept-data-loss']) requireNoDataLoss(plan)
        if (flags.execute && !flags['rebuild-grown-tables']) requireNoGrownTables(plan)
        if (flags.execute) await executeReset(session, plan)
        if (!isText) terminal.print(`${formatJsonLine(encodeResetPlan(plan, flags.execute === true))}\n`)
        else terminal.print(flags.execute ? '\nDone.\n' : '\nNothing was changed. Add --execute to do this.\n')
      },
      createStepPrinter(terminal),
    )
    return EXIT_CODES.ok
  },
}

function parseResetRequest(flags: Flags): ResetRequest {
  const targetsByTopic = new Map<string, ResetTarget>()
  for (const text of (flags.topic as string[] | undefined) ?? []) {
    const [, topic, target] = /^([^=]+)=(.+)$/.exec(text) ?? []
    if (topic === undefined) throw createUsageError(`--topic must be like orders=latest, not ${quoteName(text)}.`)
    if (targetsByTopic.has(topic)) throw createUsageError(`--topic names ${quoteName(topic)} twice.`)
    targetsByTopic.set(topic, parseTarget(`The target of ${quoteName(topic)}`, target!))
  }
  const keepsState = flags['keep-state'] === true
  const movesOnlyInvalid = flags['only-invalid'] === true
  if (movesOnlyInvalid && !keepsState) throw createUsageError('--only-invalid requires --keep-state.')
  const defaultTarget =
    (flags.to as string | undefined) ?? (keepsState && targetsByTopic.size > 0 ? undefined : 'earliest')
  const extraDeletions = (flags['also-delete'] as string[] | undefined) ?? []
  return {
    defaultTarget: defaultTarget === undefined ? undefined : parseTarget('--to', defaultTarget),
    targetsByTopic,
    keepsState,
    movesOnlyInvalid,
    extraDeletions,
  }
}

function parseTarget(name: string, text: string): ResetTarget {
  return text === 'earliest' || text === 'latest' || text === 'current'
    ? text
    : parseTime(name, text, 'earliest, latest, current, or ')
}

function formatResetPlan(
  plan: ResetPlan,
  { defaultTarget, keepsState }: ResetRequest,
  { applicationId, stores }: TopologyDescription,
): string {
  const formatTopicLines = (topics: readonly string[]): string => topics.map((topic) => `  ${topic}\n`).join('')
  const formatTarget = (target: ResetTarget): string =>
    typeof target === 'number' ? new Date(target).toISOString() : target
  const moves = plan.moves.map(({ topic, partition, from, offset, target }) => [
    `  ${topic}`,
    partition,
    from ?? '-',
    offset,
    target === defaultTarget ? '' : `(${formatTarget(target)})`,
  ])
  const errorBounds = plan.moves
    .filter(({ maxSkipped, maxRepeated }) => maxSkipped || maxRepeated)
    .map(({ topic, partition, maxSkipped, maxRepeated }) => [`  ${topic}`, partition, maxSkipped!, maxRepeated!])
  const unloggedStores = stores.filter(({ persistent, topic }) => persistent && !topic).map(({ name }) => name)
  const deletions = plan.deletions.length > 0 && `Delete, with their state:\n${formatTopicLines(plan.deletions)}`
  const sections = [
    moves.length === 0
      ? `${applicationId} has no offsets to move.\n`
      : `Move the offsets of ${applicationId}${defaultTarget === undefined ? '' : ` to ${formatTarget(defaultTarget)}`}:\n${formatTable([['  TOPIC', 'PARTITION', 'FROM', 'TO', ''], ...moves])}`,
    errorBounds.length > 0 &&
      'These moves can skip unprocessed records, such as those with timestamps before the target, or repeat processed ones. ' +
        `To skip none, add --topic TOPIC=earliest.\n${formatTable([['  TOPIC', 'PARTITION', 'MAX SKIPPED', 'MAX REPEATED'], ...errorBounds])}`,
    plan.stores.length > 0 &&
      `The stores afterwards:\n${formatTable(plan.stores.map(({ name, outcome }) => [`  ${name}`, outcome]))}`,
    ...plan.stores.map(
      ({ name, dataLoss }) =>
        dataLoss &&
        `Rows of ${quoteName(name)} will be lost for good: ${dataLoss}. This requires --accept-data-loss.\n`,
    ),
    plan.grownTables.length > 0 &&
      `These tables gained partitions, so their old partitions can hold outdated or deleted rows. Rebuilding them requires --rebuild-grown-tables:\n${formatTopicLines(plan.grownTables)}`,
    deletions ||
      (keepsState ? 'Records that are read again will change the kept state again.\n' : 'No internal topic exists.\n'),
    plan.unreferencedTopics.length > 0 &&
      `Leave alone, since they are not in this topology and may be another application's (see --also-delete):\n${formatTopicLines(plan.unreferencedTopics)}`,
    plan.missingTopics.length > 0 && `Skip these inputs, which do not exist:\n${formatTopicLines(plan.missingTopics)}`,
    unloggedStores.length > 0 &&
      !keepsState &&
      `To empty the stores without a changelog (${quoteNames(unloggedStores)}), delete <stateDir>/${applicationId} on each host.\n`,
  ]
  return sections.filter(Boolean).join('\n')
}
