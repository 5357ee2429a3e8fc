import { mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { fileSink } from 'millrace/loader/files'
import { expect, test, vi } from 'vitest'
import { sleep } from '#common'
import { createTemporaryDirectory, Harness, range, readPublishedEntries, sortNumbers } from './support/harness.ts'
import { disk } from './support/simulated-disk.ts'

vi.mock('node:fs/promises', () => import('./support/simulated-disk.ts'))

const PARTITIONS = 3
const STEPS = ['stage', 'mark', 'publish', 'finish']
const SEEDS = Number(process.env.LOADER_SEEDS ?? 8)

function createRandom(seed) {
  let state = seed * 7919 + 1
  return (bound) => {
    state = (state * 48_271) % 2_147_483_647
    return state % bound
  }
}

/** Instances that share a directory. Each uses its own symlink, which identifies the caller of a disk operation. */
class SimulationFixture {
  instances = []
  produced = 0

  constructor(seed) {
    this.random = createRandom(seed)
    this.harness = new Harness({ partitions: PARTITIONS }, { latencyMs: () => this.random(20), maxPollRecords: 7 })
    this.base = createTemporaryDirectory()
    this.target = join(this.base, 'target')
    mkdirSync(this.target)
    disk.before = (operation, path) => {
      const instance = this.instances.find(({ directory }) => `${path}/`.startsWith(`${directory}/`))
      if (instance?.ports.state === 'crashed')
        throw Object.assign(new Error('crashed'), { code: 'EROFS', syscall: operation })
      return instance?.onDisk?.(operation, path)
    }
  }

  produce(count) {
    this.harness.produce(range(this.produced, this.produced + count), () => 1 + this.random(3) * 86_400_000)
    this.produced += count
  }

  async start() {
    const directory = join(this.base, `instance-${this.instances.length}`)
    symlinkSync(this.target, directory)
    const sink = fileSink({ directory, batch: { maxRecords: 3 + this.random(12), maxAgeMs: 300 } })
    const instance = { directory, ...this.harness.create(sink, { sessionTimeoutMs: 1000 }) }
    this.instances.push(instance)
    await this.harness.run(instance.loader.start())
    return instance
  }

  /** Calls `injectFault` once, at a random point in `step`. A promise that it returns stalls the disk operation. */
  scheduleFault(instance, step, injectFault) {
    let skipCount = this.random(step === 'stage' ? 8 : 3)
    const injectOnce = () => {
      instance.onDisk = undefined
      return injectFault()
    }
    const injectAtNextCommit = () => {
      instance.onDisk = undefined
      instance.ports.inject({
        at: 'membership.commit',
        when: this.random(2) ? 'before' : 'after',
        effect: () => void injectFault(),
      })
    }
    instance.onDisk = (operation, path) => {
      const isStaged = path.endsWith('.staged')
      if (step === 'stage' && isStaged && operation !== 'rename' && skipCount-- === 0) return injectOnce()
      if (step === 'mark' && operation === 'sync' && basename(path) === 'manifest') return injectAtNextCommit()
      if (step === 'publish' && operation === 'rename' && skipCount-- === 0) return injectOnce()
      if (step === 'finish' && isStaged && operation === 'rename') return injectAtNextCommit()
    }
  }

  /** Produces records until the fault has been injected. */
  async runUntilFault(instance, step, injectFault) {
    let isInjected = false
    this.scheduleFault(instance, step, () => {
      isInjected = true
      return injectFault()
    })
    for (let round = 0; !isInjected; round++) {
      expect(round).toBeLessThan(100)
      this.produce(6)
      await this.harness.clock.advance(400)
    }
    const visibleEntries = readPublishedEntries(this.target)
    expect(new Set(visibleEntries).size).toBe(visibleEntries.length)
  }

  async expectExactlyOnce() {
    const isCaughtUp = () =>
      this.harness.getCommittedOffsets().join() ===
      Array(PARTITIONS)
        .fill(this.produced / PARTITIONS)
        .join()
    await this.harness.waitUntil(isCaughtUp)
    await this.harness.clock.advance(10_000)
    // One more batch for each partition moves the committed offsets past all orphans.
    this.produce(PARTITIONS)
    await this.harness.waitUntil(isCaughtUp)
    for (const { loader, ports } of this.instances) {
      await this.harness.run(loader.close())
      if (ports.state === 'up') await loader.closed
    }
    expect(sortNumbers(readPublishedEntries(this.target))).toEqual(range(0, this.produced))
    const remainingPaths = readdirSync(join(this.target, '_millrace-v1'), { recursive: true })
    expect(remainingPaths.filter((path) => /staged$|manifest$/.test(path))).toEqual([])
  }
}

for (const step of STEPS) {
  test.each(range(0, SEEDS))(
    `crashes at "${step}", also during recovery, leave each record once: seed %i`,
    async (seed) => {
      const fixture = new SimulationFixture(seed)
      if (seed % 2) await fixture.start()
      for (const faultStep of [step, step, STEPS[fixture.random(4)]]) {
        const instance = await fixture.start()
        await fixture.runUntilFault(instance, faultStep, () => instance.ports.crash())
      }
      await fixture.start()
      await fixture.expectExactlyOnce()
    },
  )

  test.each(range(0, SEEDS))(`a zombie that resumes at "${step}" leaves each record once: seed %i`, async (seed) => {
    const fixture = new SimulationFixture(seed)
    const zombie = await fixture.start()
    let resumed = Promise.resolve()
    await fixture.runUntilFault(zombie, step, () => {
      zombie.ports.isolate({ unaware: true })
      resumed = sleep(fixture.harness.clock, 1500 + fixture.random(3000)).then(() => zombie.ports.heal())
      return resumed
    })
    await fixture.start()
    fixture.produce(30)
    await fixture.harness.run(resumed)
    await fixture.expectExactlyOnce()
    expect(fixture.harness.logs.join()).toContain('Partitions were lost')
  })
}

test('files and directories are synced before each commit, and renamed only after the marker commit', async () => {
  const fixture = new SimulationFixture(0)
  const instance = await fixture.start()
  await fixture.harness.waitUntil(() => fixture.harness.getCommittedOffsets().length === PARTITIONS)
  await fixture.harness.clock.advance(1000)
  const events = []
  instance.onDisk = (operation, path) => {
    const name = path === instance.directory ? 'root' : basename(path).replace(/^\d{16}-.*/, 'staging')
    const inTarget = basename(dirname(path)) === 'in' && name.startsWith('date=')
    if (operation === 'sync' || operation === 'rename') events.push(`${operation} ${inTarget ? 'day' : name}`)
  }
  for (const when of ['before', 'after']) {
    instance.ports.inject({ at: 'membership.commit', when, times: 2, effect: () => events.push(`${when} commit`) })
  }
  fixture.produce(1)
  await fixture.harness.clock.advance(1000)
  const toSyncEvents = (...names) => names.map((name) => `sync ${name}`)
  expect(events).toEqual([
    ...toSyncEvents('0.staged', 'manifest', 'root', 'staging', '0', 'in', 'g', '_millrace-v1'),
    ...['before commit', 'after commit', 'rename manifest', 'sync 0', 'rename 0.staged'],
    ...toSyncEvents('root', 'day', 'in'),
    ...['before commit', 'after commit'],
  ])
})
