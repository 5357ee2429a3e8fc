import { expect, test, vi } from 'vitest'
import { RecordHeaders, silentLogger } from '#common'
import { CODES } from '../src/confluent/errors.ts'
import { ConfluentWriter } from '../src/confluent/writer/writer.ts'

test('a transaction cannot commit after the client has rejected a record from the overflow queue', async () => {
  const resolve = async () => {}
  const producer = {
    produce: vi.fn(() => true),
    commitTransaction: vi.fn(resolve),
    onFailure() {},
    fetchMetadata: async () => ({ brokers: [], topics: [] }),
    flush: resolve,
    waitForFailureReports: resolve,
    initTransactions: resolve,
    beginTransaction: resolve,
    abortTransaction: resolve,
    disconnect: resolve,
  }
  const writer = await ConfluentWriter.open(
    { 'message.max.bytes': 1000 },
    {
      clientId: 'test',
      logger: silentLogger,
      requestTimeoutMs: 30_000,
      transaction: { id: 'test', timeoutMs: 30_000 },
      driver: { openProducer: async () => producer },
    },
  )
  const sendRecord = () => writer.send('topic', 0, null, null, 1, RecordHeaders.empty)
  producer.produce.mockReturnValueOnce(false).mockImplementationOnce(() => {
    throw Object.assign(new Error('Unknown topic'), { code: CODES.ERR__UNKNOWN_TOPIC })
  })
  sendRecord()
  await expect(writer.commitTransaction()).rejects.toMatchObject({ kind: 'abortable' })
  expect(producer.commitTransaction).not.toHaveBeenCalled()

  await writer.abortTransaction()
  sendRecord()
  await writer.commitTransaction()
  expect(producer.commitTransaction).toHaveBeenCalledOnce()
  await writer.close()
})
