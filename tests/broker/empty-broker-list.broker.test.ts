// A stopping or starting cluster can return metadata with topics and no brokers. librdkafka then removes all brokers.
import { silentLogger } from 'millrace/spi'
import { expect } from 'vitest'
import { brokers, describeBroker, startProxy, waitFor } from '../support/broker.ts'
import { appTest } from './application.ts'

const CLIENT_IDS = {
  member: /\+/,
  reader: /-data$/,
  writer: /-producer$/,
  admin: /-admin$/,
}

// Depending on a race, the client sometimes bootstraps again. The strategy `none` makes the test deterministic.
const NO_REBOOTSTRAP = { 'topic.metadata.refresh.interval.ms': 200, 'metadata.recovery.strategy': 'none' }

describeBroker('an instance recovers after the cluster has listed no brokers', { concurrent: true }, () => {
  appTest.for([
    ['exactly_once_v2', ['member'], {}],
    ['at_least_once', ['member'], { groupInstanceId: 'static' }],
    ['exactly_once_v2', ['reader'], { reader: 'native' }],
    ['exactly_once_v2', ['reader'], { reader: 'binding', consumer: { 'fetch.max.bytes': 2_000_000 } }],
    ['at_least_once', ['writer'], { producer: { 'delivery.timeout.ms': 900_000 } }],
    ['exactly_once_v2', ['admin'], {}],
    ['exactly_once_v2', Object.keys(CLIENT_IDS), {}],
  ])('%s, to the %j, with %j', async ([processingGuarantee, roles, config], { app }) => {
    await app.createTopics(2)
    const proxy = app.closeAfterTest(await startProxy(brokers))
    const affectedClientIds = []
    const warn = ({ clientId }, message) => message.includes('listed no brokers') && affectedClientIds.push(clientId)
    const logger = { ...silentLogger, warn, child: () => logger }
    const instance = await app.start({
      bootstrapServers: proxy.address,
      processingGuarantee,
      logger,
      logLevel: undefined,
      requestTimeoutMs: 6000,
      sessionTimeoutMs: 6000,
      metadataRefreshMs: 200,
      client: NO_REBOOTSTRAP,
      ...config,
    })
    await app.produceInput(100)
    await app.waitForCommit()

    // A client is unaffected until it requests topic metadata, so the proxy edits responses until it logs the warning.
    const hasNoBrokers = (role) => affectedClientIds.some((clientId) => CLIENT_IDS[role].test(clientId))
    proxy.hideBrokers((clientId) => roles.some((role) => CLIENT_IDS[role].test(clientId) && !hasNoBrokers(role)))
    await waitFor('the clients to lose their brokers', () => roles.every(hasNoBrokers))
    proxy.restore()

    await app.produceInput(100)
    await app.waitForCommit()
    const results = await app.readResults()
    if (processingGuarantee === 'exactly_once_v2') expect(results).toEqual(app.expected)
    else expect(new Set(results.map((value) => Number.parseInt(value, 10))).size).toBe(200)
    await instance.waitForTasks(2)
  })

  appTest('or closes during the outage, and the process ends', async ({ app }) => {
    await app.createTopics(1)
    const proxy = app.closeAfterTest(await startProxy(brokers))
    const timeouts = { requestTimeoutMs: 200_000, sessionTimeoutMs: 6000 }
    const child = app.spawn({ bootstrapServers: proxy.address, logLevel: 'warn', client: NO_REBOOTSTRAP, ...timeouts })
    await app.produceInput(1)
    await app.waitForCommit()
    proxy.hideBrokers((clientId) => CLIENT_IDS.member.test(clientId))
    await child.waitForLine(/listed no brokers/)
    await proxy.cutOnRequest(({ clientId }) => CLIENT_IDS.member.test(clientId))
    expect(await child.kill('SIGTERM')).toBe(0)
  })
})
