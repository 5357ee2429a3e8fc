import assert from 'node:assert/strict'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { partitionForKey, RecordHeaders } from 'millrace'
import { openPorts, silentLogger } from 'millrace/spi'
import { type Child, ROOT, spawnProgram } from '../support/child.ts'
import { startPrivateBroker } from '../support/private-broker.ts'
import { waitFor } from '../support/wait.ts'

const { short: isShort } = parseArgs({ options: { short: { type: 'boolean' } } }).values
const { accountCount, recordsPerSecond, loadMs } = isShort
  ? { accountCount: 1000, recordsPerSecond: 500, loadMs: 500 }
  : { accountCount: 50_000, recordsPerSecond: 3000, loadMs: 10_000 }
const MERCHANT_COUNT = accountCount / 10
const INPUTS = ['payments', 'sales']
const TIMEOUT_MS = 300_000
const BIN = join(ROOT, 'packages/cli/src/bin.ts')
const MODULE = join(ROOT, 'tests/drill/savepoint-application.ts')
const CLIENT = { clientId: 'drill', logger: silentLogger, requestTimeoutMs: 120_000 }

const directory = mkdtempSync(join(tmpdir(), 'millrace-drill-'))
const stateDirs = [join(directory, 'host-1'), join(directory, 'host-2')]
const cleanups = new AsyncDisposableStack()
cleanups.defer(() => rmSync(directory, { recursive: true, force: true }))

/** Produces the input, and computes each key's expected result without Millrace's runtime. */
class Load {
  readonly expected = new Map<string, string>()
  partitionCount = 4
  recordCount = 0
  private readonly send: (topic: string, partition: number, key: Buffer, value: string) => void
  private readonly balances = Array.from({ length: accountCount }, () => ({ count: 0, checksum: 0 }))
  private readonly totals = Array<number>(MERCHANT_COUNT).fill(0)
  private timer: NodeJS.Timeout | undefined

  constructor(send: Load['send']) {
    this.send = send
  }

  start(): void {
    this.timer = setInterval(() => {
      for (let index = 0; index < recordsPerSecond / 100; index++)
        this.producePayment(Math.floor(Math.random() * accountCount))
    }, 20)
  }

  stop(): void {
    clearInterval(this.timer)
  }

  producePayment(account: number): void {
    const amount = 1 + Math.floor(Math.random() * 1000)
    const merchant = account % MERCHANT_COUNT
    const key = Buffer.from(`account-${account}`)
    const partition = partitionForKey(key, this.partitionCount)
    this.send('payments', partition, key, `${amount}`)
    this.send('sales', partition, key, `merchant-${merchant}:${amount}`)
    this.recordCount += 2
    const balance = this.balances[account]!
    balance.count++
    balance.checksum = (balance.checksum * 31 + amount) % 1_000_003
    this.totals[merchant]! += amount
    this.expected.set(`account-${account}`, `${balance.count}/${balance.checksum}`)
    this.expected.set(`merchant-${merchant}`, `${this.totals[merchant]}`)
  }
}

async function runDrill(): Promise<void> {
  const brokers = await startPrivateBroker('--nodes', '3')
  cleanups.defer(() => brokers.stop())
  const ports = await openPorts({ bootstrapServers: brokers.address })
  let writer = await ports.writer(CLIENT)
  const [admin, reader] = await Promise.all([ports.admin(CLIENT), ports.reader({ ...CLIENT, groupId: 'drill' })])
  cleanups.defer(async () => void (await Promise.all([admin.close(), writer.close(), reader.close()])))
  for (const name of INPUTS) await admin.createTopic({ name, partitionCount: 4, replicationFactor: 3 })
  const load = new Load((topic, partition, key, value) =>
    writer.send(topic, partition, key, Buffer.from(value), Date.now(), RecordHeaders.empty),
  )
  cleanups.defer(() => load.stop())

  const deployment = { applicationId: 'ledger', store: 'balances', output: 'results-0', count: 0 }
  let instances: Child[] = []
  const spawnMillrace = (args: string[], stateDir = directory): Child => {
    const env = {
      NODE_COMPILE_CACHE: join(directory, 'compile-cache'),
      DRILL_STORE: deployment.store,
      DRILL_OUTPUT: deployment.output,
      DRILL_STATE_DIR: stateDir,
      DRILL_CHECKPOINT_MS: isShort ? '0' : '',
    }
    const child = spawnProgram(
      BIN,
      [...args, '--bootstrap-servers', brokers.address, '--application-id', deployment.applicationId],
      env,
    )
    cleanups.defer(async () => void (await child.kill()))
    return child
  }
  const runSavepointCommand = async (command: string, name: string, ...flags: string[]): Promise<void> => {
    const child = spawnMillrace(['savepoint', command, MODULE, join(directory, name), ...flags])
    assert.equal(await child.exited, 0, child.stderr())
    process.stdout.write(child.stderr())
  }
  /** Each deployment has its own output topic, so that a check cannot pass on earlier results. */
  const startInstances = async (): Promise<void> => {
    deployment.output = `results-${++deployment.count}`
    await admin.createTopic({ name: deployment.output, partitionCount: 1, replicationFactor: 3 })
    instances = stateDirs.map((stateDir) => spawnMillrace(['run', MODULE], stateDir))
  }
  const waitForEmptyGroup = (): Promise<boolean> =>
    waitFor(
      'an empty group',
      async () => (await admin.describeGroup(deployment.applicationId)).members.length === 0,
      TIMEOUT_MS,
    )
  const stopInstances = async (): Promise<void> => {
    await Promise.all(instances.map((instance) => instance.kill('SIGTERM')))
    await waitForEmptyGroup()
  }
  const printPauses = (): void => {
    const entries = instances.map(({ lines }) =>
      lines.filter((line) => /for a savepoint/.test(line)).map((line) => new Date(JSON.parse(line).time).getTime()),
    )
    const pausesMs = entries.flatMap((times) =>
      times.flatMap((timeMs, index) => (index % 2 === 1 ? timeMs - times[index - 1]! : [])),
    )
    console.log(`  pauses: ${pausesMs.join(', ')} ms`)
  }
  /** Updates every key once more, and waits until its last result equals the expected one. */
  const checkEveryKey = async (description: string): Promise<void> => {
    load.stop()
    for (let account = 0; account < accountCount; account++) load.producePayment(account)
    await writer.flush()
    const results = new Map<string, string>()
    const partition = { topic: deployment.output, partition: 0 }
    const listWrongKeys = (): string[] =>
      [...load.expected.keys()].filter((key) => results.get(key) !== load.expected.get(key))
    reader.assign([{ ...partition, offset: 0 }])
    const hasExpectedResults = async (): Promise<boolean> => {
      for (const instance of instances)
        assert(
          instance.isRunning(),
          `An instance has exited: ${instance.lines.slice(-5).join('\n')}${instance.stderr()}`,
        )
      for (let batches = await reader.poll(100); batches.length > 0; batches = await reader.poll(100))
        for (const { key, value } of batches.flatMap(({ records }) => records)) results.set(String(key), String(value))
      return listWrongKeys().length === 0
    }
    await waitFor('the expected results', hasExpectedResults, TIMEOUT_MS).catch((error) => {
      const examples = listWrongKeys()
        .slice(0, 3)
        .map((key) => `${key} is ${results.get(key)}, not ${load.expected.get(key)}`)
      throw new Error(`${description}: ${listWrongKeys().length} keys are wrong (${examples.join('; ')})`, {
        cause: error,
      })
    })
    reader.unassign([partition])
    assert.equal(results.size, accountCount + MERCHANT_COUNT)
    console.log(`${description}: all ${results.size} keys are right after ${load.recordCount} records`)
    load.start()
    await delay(loadMs)
  }
  const saveAndStop = async (name: string): Promise<void> => {
    await runSavepointCommand('create', name)
    await stopInstances()
    printPauses()
  }

  load.start()
  await startInstances()
  await checkEveryKey('First start')

  await saveAndStop('backup')
  deployment.applicationId = 'clone'
  await runSavepointCommand('restore', 'backup', '--execute')
  await startInstances()
  await checkEveryKey('Backup under a new id')

  await saveAndStop('rename')
  deployment.store = 'accounts'
  await runSavepointCommand('restore', 'rename', '--rename', 'balances=accounts', '--replace', '--execute')
  await startInstances()
  await checkEveryKey('Renamed store')

  for (const topic of INPUTS) await admin.growTopic(topic, 8)
  const addedPartitions = INPUTS.flatMap((topic) => [4, 5, 6, 7].map((partition) => ({ topic, partition })))
  await waitFor('the new partitions', () => admin.endOffsets(addedPartitions).catch(() => false), TIMEOUT_MS)
  // A writer caches the partition counts.
  load.stop()
  await writer.flush()
  await writer.close()
  writer = await ports.writer(CLIENT)
  load.partitionCount = 8
  await checkEveryKey('Inputs grown from 4 to 8 partitions')
  await saveAndStop('split')
  await runSavepointCommand('restore', 'split', '--replace', '--execute')
  const changelogs = await admin.describeTopics(['clone-accounts-changelog', 'clone-totals-changelog'])
  assert.deepEqual(
    [...changelogs.values()].map(({ partitionCount }) => partitionCount),
    [8, 8],
  )
  await startInstances()
  await checkEveryKey('Tasks split from 4 to 8')

  await admin.deleteTopic('clone-accounts-changelog')
  await waitFor('the instances to fail', () => instances.every((instance) => !instance.isRunning()), TIMEOUT_MS)
  await waitForEmptyGroup()
  await runSavepointCommand('create', 'files', ...stateDirs.flatMap((stateDir) => ['--from-state-dir', stateDir]))
  await runSavepointCommand('restore', 'files', '--replace', '--execute')
  await startInstances()
  await checkEveryKey('Deleted changelog')
}

for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => cleanups.disposeAsync().then(() => process.exit(1)))
try {
  await runDrill()
} finally {
  await cleanups.disposeAsync()
}
