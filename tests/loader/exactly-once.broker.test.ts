import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { openPorts } from 'millrace/spi'
import { test } from 'vitest'
import { brokers, describeBroker, spawnProgram, startProxy, topics, uniqueName, waitFor } from '../support/broker.ts'
import { controlPostgres, postgresUrl, queryPostgres, querySqlite } from './support/databases.ts'
import {
  createTemporaryDirectory,
  range,
  readPublishedEntries,
  sortNumbers,
  writeTransaction,
} from './support/harness.ts'

const PARTITIONS = 4
const PROGRAM = new URL('./support/loader-program.ts', import.meta.url)

// `interrupt` makes the storage unavailable, and returns a function that restores it.
const storages = {
  async sqlite({ directory }) {
    const location = join(directory, 'test.db')
    const interrupt = () => {
      const other = new Sqlite(location, { timeout: 60_000 }).exec('BEGIN EXCLUSIVE')
      return () => other.close()
    }
    return { location, interrupt, read: () => querySqlite(location, 'SELECT n FROM t').flat() }
  },
  async postgres({ onTestFinished }) {
    const name = uniqueName('loader')
    onTestFinished(() => controlPostgres('stop', name))
    const location = await controlPostgres('start', name)
    const interrupt = () => controlPostgres('crash', name).then(() => () => controlPostgres('start', name))
    return { location, interrupt, read: async () => (await queryPostgres(location, 'SELECT n FROM t')).flat() }
  },
  // A file sink's database is Kafka, which holds its positions.
  async files({ directory, proxy }) {
    const interrupt = () => {
      proxy.cut()
      return () => proxy.restore()
    }
    return { location: join(directory, 'out'), interrupt, read: () => readPublishedEntries(join(directory, 'out')) }
  },
}

describeBroker('every record is stored exactly once', () => {
  for (const [kind, open] of Object.entries(storages)) {
    const options = { concurrent: true, skip: kind === 'postgres' && !postgresUrl, timeout: 300_000 }

    test(
      `in ${kind}, through SIGKILLs, rebalances, an outage and a zombie`,
      options,
      async ({ expect, onTestFinished }) => {
        const directory = createTemporaryDirectory(onTestFinished)
        const proxy = await startProxy(brokers)
        onTestFinished(() => proxy.close())
        const storage = await open({ directory, proxy, onTestFinished })
        const topic = await topics.create(uniqueName('loader'), PARTITIONS)
        let producedCount = 0
        const produce = (count) => {
          producedCount += count
          const numbers = range(producedCount - count, producedCount)
          return topics.produce(
            topic,
            numbers.map((n) => ({ value: String(n), partition: n % PARTITIONS })),
          )
        }
        const startInstance = () => {
          const child = spawnProgram(PROGRAM, [kind, storage.location, proxy.address, topic])
          onTestFinished(() => child.kill())
          return child
        }
        const waitForAssignment = (child, count) =>
          waitFor(`${kind}: an instance to own ${count} partitions`, () => {
            if (!child.isRunning())
              throw new Error(`${child.lines.filter((line) => line[0] === '{').join('\n')}\n${child.stderr()}`)
            return child.lines.findLast((line) => line.startsWith('owns')) === `owns ${count}`
          })
        const waitForStored = (count) =>
          waitFor(`${kind}: ${count} records`, async () => new Set(await storage.read()).size >= count)

        // Each instance is killed after its first observed writes, while it has a backlog and another one is joining.
        let current = startInstance()
        for (let killCount = 0; killCount < 2; killCount++) {
          await waitForAssignment(current, PARTITIONS)
          const next = startInstance()
          await next.waitForLine(/^owns/)
          await produce(2000)
          await waitForStored(producedCount - 1900)
          expect(await current.kill()).toBe('SIGKILL')
          current = next
        }

        await waitForAssignment(current, PARTITIONS)
        const zombie = startInstance()
        await produce(800)
        await waitForAssignment(zombie, PARTITIONS / 2)
        await produce(800)
        const linesBefore = zombie.lines.length
        const restore = await storage.interrupt()
        await produce(400)
        await waitFor(`${kind}: the outage to be noticed`, () =>
          zombie.lines.slice(linesBefore).some((line) => /"level":(40|50)|were lost/.test(line)),
        )
        await restore()
        await waitForStored(producedCount)
        await waitForAssignment(zombie, PARTITIONS / 2)

        // The zombie resumes with buffered records that the other instance has already stored.
        const resumeFile = join(directory, 'wake')
        zombie.send(`stall ${resumeFile}`)
        await waitFor(`${kind}: the stall`, () => produce(400).then(() => zombie.lines.includes('stalled')))
        await waitForAssignment(current, PARTITIONS)
        await waitForStored(producedCount)
        const lineCountAtStall = zombie.lines.length
        writeFileSync(resumeFile, '')
        await waitFor(`${kind}: the zombie to detect the lost partitions`, () =>
          zombie.lines.slice(lineCountAtStall).some((line) => line.includes('were lost')),
        )

        const ports = await openPorts({ bootstrapServers: brokers })
        await writeTransaction(ports, topic, [-1, -2], false)
        await writeTransaction(ports, topic, [producedCount++], true)
        // The group's offsets reach the ends of the logs, past two aborted records and two markers.
        const sumCommittedOffsets = async () =>
          (await topics.fetchCommittedOffsets(topic, topic)).reduce((total, offset) => total + offset)
        await waitFor(`${kind}: a lag of 0`, async () => (await sumCommittedOffsets()) === producedCount + 4)
        for (const child of [current, zombie]) child.send('close')
        expect([await current.exited, await zombie.exited]).toEqual([0, 0])
        expect(sortNumbers(await storage.read())).toEqual(range(0, producedCount))
      },
    )
  }
})
