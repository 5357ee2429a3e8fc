import { withSession } from '../cluster/session.ts'
import { getWatermark, readStatus, type Status } from '../cluster/status.ts'
import { describeApplication } from '../input/module.ts'
import { createStepPrinter } from '../progress.ts'
import { formatTable, quoteNames } from '../text-format.ts'
import { type Command, EXIT_CODES, parseChoiceOption } from './shared/command.ts'
import { encodeStatus } from './shared/json-output.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'
import { WATCH_HELP, WATCH_OPTIONS, watchStatus } from './watch.ts'

const TOPOLOGY_LABELS = { same: 'as the module', other: 'another version', foreign: 'not Millrace' }

/** `millrace status` */
export const statusCommand: Command = {
  summary: "Show an application's tasks, their owners and their lag",
  operands: ['MODULE'],
  options: { ...SETTINGS_OPTIONS, ...WATCH_OPTIONS, format: { type: 'string' } },
  help: `Lag counts the offsets between the last commit and the end of each input. The command does not join the group.

  --format FORMAT            text (the default) or json
${WATCH_HELP}
${SETTINGS_HELP}`,

  async run([path], flags, terminal): Promise<number> {
    const format = parseChoiceOption(flags, 'format', ['text', 'json'])
    const application = await loadConfiguredApplication(path!, flags, terminal)
    if (flags.watch) {
      await withSession(
        application.config,
        (session) => watchStatus(session, () => readStatus(session, describeApplication(application)), flags, terminal),
        createStepPrinter(terminal),
      )
      return EXIT_CODES.ok
    }
    const report = await withSession(
      application.config,
      (session) => readStatus(session, describeApplication(application)),
      createStepPrinter(terminal),
    )
    terminal.print(format === 'json' ? `${JSON.stringify(encodeStatus(report), null, 2)}\n` : formatStatus(report))
    return EXIT_CODES.ok
  },
}

function formatStatus({ applicationId, state, otherProtocol, lag, instances, tasks, missingTopics }: Status): string {
  const formatInstanceNumber = (memberId: string | null): string =>
    memberId === null ? '-' : `#${instances.findIndex((instance) => instance.memberId === memberId) + 1}`
  const instanceRows = instances.map(({ memberId, clientId, host, applicationServer, topology }) => [
    formatInstanceNumber(memberId),
    clientId,
    host,
    applicationServer ?? '-',
    tasks.filter(({ owner }) => owner === memberId).length,
    TOPOLOGY_LABELS[topology],
  ])
  const taskRows = tasks.flatMap(({ id, owner, inputs }) =>
    inputs.map(({ topic, partition, committed, end, lag }) => {
      const label = id.endsWith(`_${partition}`) ? topic : `${topic}:${partition}`
      return [id, formatInstanceNumber(owner), label, committed ?? '-', end, lag]
    }),
  )
  const standbyRows = tasks.flatMap(({ id, standbys = [] }) =>
    standbys.map(({ instance, warm, lag }) => {
      const zone = instances.find(({ memberId }) => memberId === instance)?.zone
      return [id, formatInstanceNumber(instance), zone ?? '-', warm ? 'warm' : 'catching up', lag ?? '-']
    }),
  )
  const watermarkRows = tasks.flatMap((task) => {
    const { timeMs, blockedBy } = getWatermark(task) ?? {}
    if (timeMs === undefined) return []
    // A timestamp can exceed the range of a Date, whose `toJSON` then returns null.
    const time = timeMs < 0 ? '-' : (new Date(timeMs).toJSON() ?? timeMs)
    return [[task.id, time, blockedBy ? `${blockedBy.topic}:${blockedBy.partition}` : '-']]
  })
  const sections = [
    `${applicationId} is ${state === 'unknown' ? 'in an unknown state' : state}. Instances: ${otherProtocol ? 'unknown' : instances.length}. Tasks: ${tasks.length}. Lag: ${lag}.\n`,
    otherProtocol !== undefined &&
      `Another application, such as one in Java, ${state === 'unknown' ? 'is running or last ran' : 'is running'} in this group with the protocol ${quoteNames([otherProtocol])}.\n`,
    instances.length > 0 &&
      formatTable([['INSTANCE', 'CLIENT', 'HOST', 'SERVER', 'TASKS', 'TOPOLOGY'], ...instanceRows]),
    tasks.length > 0 && formatTable([['TASK', 'OWNER', 'TOPIC', 'COMMITTED', 'END', 'LAG'], ...taskRows]),
    watermarkRows.length > 0 && formatTable([['TASK', 'WATERMARK', 'BLOCKED BY'], ...watermarkRows]),
    standbyRows.length > 0 && formatTable([['TASK', 'STANDBY', 'ZONE', 'STATE', 'LAG'], ...standbyRows]),
    missingTopics.length > 0 && `These topics do not exist: ${quoteNames(missingTopics)}.\n`,
  ]
  return sections.filter(Boolean).join('\n')
}
