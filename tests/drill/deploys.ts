// See scripts/drill-deploys.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { StreamsConfig } from 'millrace'
import { CLUSTER_LOAD } from '../chaos/traffic.ts'
import { ReplicatedCluster } from '../support/replicated-cluster.ts'
import { formatSeconds } from './delays.ts'
import type { DrillContext } from './events.ts'
import { type Implementation, spawnMillrace, WORKER } from './instances.ts'
import { Trial } from './trial.ts'

interface Version {
  readonly name: string
  readonly worker: string
  readonly settings: Partial<StreamsConfig>
  /** Whether its instances start without a state directory, as a downgrade to an older store format requires. */
  readonly deletesState?: boolean
}

const SETUP = { instances: 3, load: { ...CLUSTER_LOAD, partitions: 6 }, keys: 100_000, standbys: undefined }

async function startInstance({ instances, waitUntil }: DrillContext, index: number): Promise<void> {
  instances[index]!.start()
  await waitUntil('an instance to be ready', () => instances[index]!.isReady)
}

/** Restarts each instance with its state directory, once the previous one is ready. */
const rollInstances = (context: DrillContext): Promise<void> =>
  context.measure(async () => {
    for (const [index, instance] of context.instances.entries()) {
      await instance.stop('SIGTERM')
      await startInstance(context, index)
      await context.catchUp()
    }
  })

/** Deploys each version over the one before it. Throws if the output is wrong, or a deploy paused it more than once. */
async function deployAll(versions: readonly Version[], directory: string, signal: AbortSignal): Promise<void> {
  let current = versions[0]!
  const implementation: Implementation = {
    name: 'millrace',
    spawn(servers, stateDir) {
      if (current.deletesState) rmSync(stateDir, { recursive: true })
      return spawnMillrace(current.worker, current.settings, servers, stateDir)
    },
    remove() {},
  }
  const cluster = await ReplicatedCluster.start()
  const trial = new Trial(cluster, implementation, SETUP, directory, signal)
  let maxPauseCount = 0
  try {
    await trial.start()
    await trial.run((context) => startInstance(context, 2))
    console.log('| From | To | Worst delay | Pauses |\n| --- | --- | --- | --- |')
    for (const next of versions.slice(1)) {
      const previous = current
      current = next
      const { worstDelayMs, pausesMs } = await trial.run(rollInstances)
      const pauses = pausesMs.map(formatSeconds).join(', ') || 'none'
      console.log(`| ${previous.name} | ${next.name} | ${formatSeconds(worstDelayMs)} | ${pauses} |`)
      maxPauseCount = Math.max(maxPauseCount, pausesMs.length)
    }
    await trial.finish()
  } finally {
    await trial.abort()
    await cluster.stop()
  }
  if (maxPauseCount > 1) throw new Error(`A deploy paused the application ${maxPauseCount} times.`)
}

const checkout = resolve(process.argv[2] ?? '')
if (process.argv.length !== 3 || !existsSync(join(checkout, 'node_modules', '@confluentinc'))) {
  console.error(
    'Usage: scripts/drill-deploys CHECKOUT\nCHECKOUT must contain a release, with its dependencies installed.',
  )
  process.exit(2)
}
mkdirSync(join(checkout, '.cache'), { recursive: true })
// Inside the checkout, `millrace` is the release's own code.
const releaseDirectory = mkdtempSync(join(checkout, '.cache', 'drill-'))
// The default guarantee of 0.2.0 is at-least-once, so the first deploy runs both guarantees in one group.
const releaseWithDefaults = {
  name: "the release's defaults",
  worker: join(releaseDirectory, 'worker.ts'),
  settings: {},
}
const release: Version = {
  ...releaseWithDefaults,
  name: 'the release',
  settings: { processingGuarantee: 'exactly_once_v2' },
  deletesState: true,
}
copyFileSync(WORKER, release.worker)
const withDefaults = { name: 'default settings', worker: WORKER, settings: {} }
const withStandby = { name: 'one standby', worker: WORKER, settings: { numStandbyReplicas: 1 } }

const directory = mkdtempSync(join(tmpdir(), 'millrace-drill-'))
const interruption = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort(new Error('Interrupted.')))
try {
  await deployAll(
    [releaseWithDefaults, withDefaults, withStandby, withDefaults, release, withStandby],
    directory,
    interruption.signal,
  )
  rmSync(directory, { recursive: true })
} catch (error) {
  console.error(`FAILED: ${(error as Error).message}\nThe logs of the instances are in ${directory}`)
  process.exitCode = 1
} finally {
  rmSync(releaseDirectory, { recursive: true })
}
