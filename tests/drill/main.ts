// See scripts/drill. Results go to standard output, and progress to standard error.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { CLUSTER_LOAD } from '../chaos/traffic.ts'
import { ReplicatedCluster } from '../support/replicated-cluster.ts'
import { formatSeconds } from './delays.ts'
import { EVENTS as BROKER_EVENTS } from './events.ts'
import { INSTANCE_EVENTS } from './instance-events.ts'
import { type ImplementationName, openImplementation } from './instances.ts'
import { type Outcome, type Setup, Trial } from './trial.ts'

type Outcomes = Map<string, Partial<Record<ImplementationName, Outcome>>>

const IMPLEMENTATIONS: readonly ImplementationName[] = ['millrace', 'java']
const EVENTS = new Map([...BROKER_EVENTS, ...INSTANCE_EVENTS])

interface Options {
  readonly events: readonly string[]
  readonly implementations: readonly ImplementationName[]
  /** `keys` and `standbys` apply to the events that affect instances. */
  readonly keys: number
  readonly standbys: number
  readonly asJson: boolean
  readonly keepsLogs: boolean
}

function readOptions(): Options {
  try {
    const options = {
      json: { type: 'boolean' },
      logs: { type: 'boolean' },
      only: { type: 'string' },
      keys: { type: 'string', default: '1000000' },
      standbys: { type: 'string', default: '1' },
    } as const
    const { values, positionals } = parseArgs({ options, allowPositionals: true })
    const events = [...new Set(positionals.length > 0 ? positionals : EVENTS.keys())]
    const implementations = IMPLEMENTATIONS.filter((name) => name === (values.only ?? name))
    const [keys, standbys] = [Number(values.keys), Number(values.standbys)]
    const isValidSetup = Number.isSafeInteger(keys) && keys > 0 && ['0', '1', '2'].includes(values.standbys)
    if (events.every((name) => EVENTS.has(name)) && isValidSetup && implementations.length > 0) {
      return { events, implementations, keys, standbys, asJson: values.json === true, keepsLogs: values.logs === true }
    }
  } catch {
    // Fall through to the usage message.
  }
  console.error(
    `Usage: scripts/drill [--json] [--only ${IMPLEMENTATIONS.join('|')}] [--keys N] [--standbys 0|1|2] [--logs] [EVENT...]`,
  )
  console.error(
    `The events are ${[...EVENTS.keys()].join(', ')}. The default is all. --logs keeps the instances' logs.`,
  )
  return process.exit(2)
}

function formatOutcome({ worstDelayMs, expiryMs, departures, rollbacks, fullRestores }: Outcome): string {
  const notes = fullRestores === undefined ? [`${departures} left the group`] : [`${fullRestores} full restores`]
  if (fullRestores === undefined && rollbacks !== undefined) notes.push(`${rollbacks} rollbacks`)
  if (expiryMs !== undefined) notes.push(`Kafka took ${formatSeconds(expiryMs)}`)
  return `${formatSeconds(worstDelayMs)} (${notes.join(', ')})`
}

function toTable(outcomes: Outcomes, implementations: readonly ImplementationName[]): string {
  const rows = [...outcomes].map(([event, byName]) => [
    event,
    ...implementations.map((name) => formatOutcome(byName[name]!)),
  ])
  const header = ['Event', ...implementations]
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

function toJson(outcomes: Outcomes): string {
  const rows = [...outcomes].map(([event, { millrace, java }]) => [
    event,
    { millrace: millrace?.worstDelayMs, java: java?.worstDelayMs, fullRestores: millrace?.fullRestores },
  ])
  return JSON.stringify(Object.fromEntries(rows))
}

/** Returns one trial per implementation and requested kind of event. */
function planTrials({
  events,
  implementations,
  keys,
  standbys,
}: Options): { name: ImplementationName; setup: Setup; events: string[] }[] {
  const small = { instances: 2, load: CLUSTER_LOAD, keys: 0, standbys: undefined }
  const large = { instances: 3, load: { ...CLUSTER_LOAD, partitions: 6 }, keys, standbys }
  const kinds = [
    { setup: small, events: events.filter((event) => BROKER_EVENTS.has(event)) },
    { setup: large, events: events.filter((event) => INSTANCE_EVENTS.has(event)) },
  ]
  return kinds.flatMap((kind) => (kind.events.length > 0 ? implementations.map((name) => ({ name, ...kind })) : []))
}

async function runDrill(options: Options, directory: string, signal: AbortSignal): Promise<Outcomes> {
  const outcomes: Outcomes = new Map(options.events.map((event) => [event, {}]))
  const cluster = await ReplicatedCluster.start()
  try {
    for (const { name, setup, events } of planTrials(options)) {
      const implementation = await openImplementation(name, setup.standbys)
      const trial = new Trial(cluster, implementation, setup, mkdtempSync(join(directory, 'trial-')), signal)
      try {
        await trial.start()
        for (const event of events) {
          const byName = outcomes.get(event)!
          byName[name] = await trial.run(EVENTS.get(event)!)
          console.error(`${new Date().toISOString()} ${name}, ${event}: ${formatOutcome(byName[name])}`)
        }
        await trial.finish()
      } finally {
        await trial.abort()
        implementation.remove()
      }
    }
    return outcomes
  } finally {
    await cluster.stop()
  }
}

const options = readOptions()
const directory = mkdtempSync(join(tmpdir(), 'millrace-drill-'))
const interruption = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort(new Error('Interrupted.')))
try {
  const outcomes = await runDrill(options, directory, interruption.signal)
  console.log(options.asJson ? toJson(outcomes) : toTable(outcomes, options.implementations))
} catch (error) {
  console.error(`FAILED: ${(error as Error).message}`)
  process.exitCode = 1
}
if (process.exitCode || options.keepsLogs) console.error(`The logs of the instances are in ${directory}`)
else rmSync(directory, { recursive: true })
