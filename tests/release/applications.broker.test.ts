import { KafkaStreams } from 'millrace'
import { openPorts } from 'millrace/spi'
import { expect, onTestFinished, test } from 'vitest'
import { createTemporaryDirectory } from '../loader/support/harness.ts'
import { brokers, describeBroker, topics, uniqueName } from '../support/broker.ts'
import { SCENARIOS } from './programs/index.ts'
import { type ApplicationFixture, listFixtures } from './support/fixtures.ts'
import { loadDirectory, loadKafka, withSavedIds } from './support/snapshot.ts'
import { GROUP, parseRecord } from './support/topics.ts'

// Each has one input, so its result does not depend on timing.
const CASES = [
  ['session-suppressed', 'kept'],
  ['sliding-on-close', 'lost'],
]

/** Adds `prefix` to the fixture's topics and paths, and disables time-based retention. */
function addPrefix({ kafka, closedDisk }, prefix) {
  const infiniteRetention = { 'retention.ms': '-1' }
  return {
    kafka: {
      topics: kafka.topics.map((topic) => ({
        ...topic,
        name: prefix + topic.name,
        config: { ...topic.config, ...infiniteRetention },
      })),
      offsets: kafka.offsets.map((offset) => ({ ...offset, topic: prefix + offset.topic })),
    },
    files: Object.fromEntries(Object.entries(closedDisk).map(([path, contents]) => [prefix + path, contents])),
  }
}

describeBroker('on the real broker', () => {
  const cases = CASES.flatMap(([name, disk]) =>
    listFixtures<ApplicationFixture>('applications').flatMap((fixture) =>
      fixture.name === name ? { ...fixture, disk } : [],
    ),
  )

  test.each(cases)('$name of $release resumes with the disk $disk', async ({ name, disk, read }) => {
    const fixture = read()
    const prefix = `${uniqueName('release')}-`
    const { kafka, files } = addPrefix(fixture, prefix)
    const ports = await openPorts({ bootstrapServers: brokers })
    const stateDir = createTemporaryDirectory()
    await loadKafka(kafka, ports, prefix + GROUP)
    if (disk === 'kept') loadDirectory(files, stateDir)
    const records = fixture.after.split(' ').map(parseRecord)
    await topics.produce(
      `${prefix}in`,
      records.map((record) => ({ ...record, headers: [record.headers] })),
    )

    const streams = new KafkaStreams(SCENARIOS[name].topology(prefix), {
      applicationId: prefix + GROUP,
      processingGuarantee: 'exactly_once_v2',
      stateDir,
      ports: withSavedIds(ports, kafka),
      logLevel: 'error',
    })
    onTestFinished(async () => void (await streams.close()))
    let restoredCount = 0
    streams.setGlobalStateRestoreListener({
      onRestoreEnd({ restoredRecords }) {
        restoredCount += restoredRecords
      },
    })
    await streams.start()
    await Promise.race([streams.closed, topics.readUntil(`${prefix}out`, fixture.expected.length)])
    await streams.close()

    const output = (await topics.readAll(`${prefix}out`)).map(
      ({ key, value, timestamp }) => `${key}=${value}@${timestamp}`,
    )
    expect(output.sort()).toEqual(fixture.expected.map((record) => record.replace(/{.*/, '')).sort())
    expect(restoredCount > 0).toBe(disk === 'lost')
  })
})
