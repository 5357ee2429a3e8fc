import { silentLogger } from 'millrace/spi'
import { expect, it } from 'vitest'
import { openPorts } from '#kafka'
import { withSession } from '../../packages/cli/src/cluster/session.ts'
import { brokers, describeBroker, topics, uniqueName } from '../support/broker.ts'

const REQUEST_TIMEOUT_MS = 5000

describeBroker('a session behind an open transaction', () => {
  it('reads the offsets after a plain request has timed out', async ({ onTestFinished }) => {
    const applicationId = uniqueName('open-transaction')
    const partition = { topic: await topics.create(applicationId), partition: 0 }
    const config = { applicationId, bootstrapServers: brokers, requestTimeoutMs: REQUEST_TIMEOUT_MS }
    const ports = await openPorts(config)
    const options = { clientId: 'failed', logger: silentLogger, requestTimeoutMs: 60_000 }
    const group = { groupId: applicationId, sessionTimeoutMs: 30_000, maxPollIntervalMs: 60_000 }
    const member = await ports.membership({ ...options, ...group })
    const plainMember = await ports.membership({ ...options, ...group, requestTimeoutMs: REQUEST_TIMEOUT_MS })
    const writer = await ports.writer({ ...options, transaction: { id: applicationId, timeoutMs: 120_000 } })
    onTestFinished(() => Promise.all([member, plainMember, writer].map((client) => client.close())))
    await member.commit([{ ...partition, offset: 1 }])
    await writer.sendOffsets([{ ...partition, offset: 2 }], member)

    const requestTimedOut = Promise.withResolvers()
    const committed = withSession(
      { ...config, transactionTimeoutMs: 120_000 },
      ({ offsets }) => offsets.committed([partition]),
      ({ completed }) => completed > REQUEST_TIMEOUT_MS + 2000 && requestTimedOut.resolve(),
    )
    await expect(plainMember.committed([partition])).rejects.toMatchObject({ code: 'KAFKA_UNAVAILABLE' })
    await Promise.race([requestTimedOut.promise, committed])
    await writer.abortTransaction()
    expect(await committed).toMatchObject([{ offset: 1 }])
  })
})
