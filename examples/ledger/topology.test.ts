import { Serdes } from 'millrace/serdes'
import { TopologyTestDriver } from 'millrace/testkit'
import { describe, expect, onTestFinished, test } from 'vitest'
import { paymentSerde, rankingSerde } from './model.ts'
import { RiskServiceUnavailable } from './risk.ts'
import { config, createLedger } from './topology.ts'

describe.each(['exactly_once_v2', 'at_least_once'])('%s', (processingGuarantee) => {
  async function createFixture() {
    const risk = { isDown: false, scores: {} }
    const ledger = createLedger('shop', async (payments) => {
      if (risk.isDown) throw new RiskServiceUnavailable()
      return payments.map(({ id }) => (id in risk.scores ? risk.scores[id] : 0))
    })
    const driver = new TopologyTestDriver(ledger.topology, { ...config, processingGuarantee, partitions: 3 })
    onTestFinished(() => driver.close())
    const accounts = driver.createInputTopic('shop.public.accounts', Serdes.json(), Serdes.json())
    const payments = driver.createInputTopic('shop.payments', Serdes.string, paymentSerde)
    const changeAccount = (op, row) => {
      const after = row && { id: 1, number: 'ann', is_frozen: false, limit_cents: 10n ** 18n, ...row }
      return accounts.pipeInput({ id: 1 }, { op, before: null, after })
    }
    await changeAccount('r', {})
    return {
      driver,
      risk,
      changeAccount,
      deadLetters: driver.createOutputTopic(config.deadLetterTopic, Serdes.string, Serdes.bytes),
      async sendPayment(id, cents, { key = id, ...fields } = {}) {
        // Each payment gets a new period of the rate limit.
        await driver.advanceWallClockTime(1000)
        payments.advanceTime(1000)
        await payments.pipeInput(key, { id, payer: 'ann', merchant: 'books', category: 'goods', cents, ...fields })
      },
      readBalances: () =>
        Object.fromEntries(Array.from(ledger.balances.on(driver).all(), ({ key, value }) => [key, value])),
      listPaymentIds: (status) =>
        Array.from(ledger.decisions.on(driver).indexScan('byStatus', ['ann', status]), ({ key }) => key),
    }
  }

  test('a payment is posted once and exactly, whatever the keys of its copies', async () => {
    const { driver, sendPayment, readBalances } = await createFixture()
    for (const key of ['web', 'app', null, 'retry']) {
      await sendPayment('p1', 9_007_199_254_740_993n, { key })
      if (key === 'app') await driver.restart({ disk: 'lost' })
    }
    expect(readBalances()).toEqual({
      ann: -9_007_199_254_740_993n,
      books: 8_782_019_273_372_469n,
      fees: 225_179_981_368_524n,
    })
  })

  test("a payment's status follows its account's changes and its risk score", async () => {
    const { risk, changeAccount, sendPayment, listPaymentIds, readBalances } = await createFixture()
    risk.scores.risky = 80
    await sendPayment('risky', 100n)
    await changeAccount('u', { limit_cents: 1000 })
    await sendPayment('at-limit', 1000n)
    await sendPayment('over-limit', 1001n)
    await changeAccount('u', { is_frozen: true })
    await sendPayment('frozen', 1n)
    await changeAccount('u', { number: 'ann-2' })
    await sendPayment('renumbered', 1n)
    await changeAccount('u', {})
    await changeAccount('d', null)
    await sendPayment('deleted', 1n)

    expect(listPaymentIds('approved')).toEqual(['at-limit'])
    expect(listPaymentIds('held')).toEqual(['risky'])
    expect(listPaymentIds('declined')).toEqual(['deleted', 'frozen', 'over-limit', 'renumbered'])
    expect(readBalances()).toEqual({ ann: -1000n, books: 975n, fees: 25n })
  })

  test('a payment whose credit throws, or that has no score, leaves only a dead letter', async () => {
    const { risk, sendPayment, deadLetters, listPaymentIds, readBalances } = await createFixture()
    risk.scores.unscored = null
    await sendPayment('no-rate', 500n, { category: 'tickets' })
    await sendPayment('unscored', 700n)
    await sendPayment('valid', 1000n)

    expect(readBalances()).toEqual({ ann: -1000n, books: 975n, fees: 25n })
    expect(listPaymentIds('approved')).toEqual(['valid'])
    expect(deadLetters.readValuesToList().map((bytes) => JSON.parse(bytes).id)).toEqual(['no-rate', 'unscored'])
  })

  test('an outage of the risk service delays a payment, and does not reject it', async () => {
    const { driver, risk, sendPayment, deadLetters, listPaymentIds } = await createFixture()
    risk.isDown = true
    const sending = sendPayment('p1', 1000n)
    await driver.runUntilBlocked()
    await driver.runUntilBlocked()
    expect(listPaymentIds('approved')).toEqual([])

    risk.isDown = false
    await Promise.all([driver.advanceWallClockTime(1000), sending])
    expect(listPaymentIds('approved')).toEqual(['p1'])
    expect(deadLetters.isEmpty()).toBe(true)
  })

  test('a refund moves the eleventh merchant into the top ten', async () => {
    const { driver, sendPayment } = await createFixture()
    const rankings = driver.createOutputTopic('shop.top-merchants', Serdes.string, rankingSerde)
    const readTopMerchants = () =>
      rankings
        .readValuesToList()
        .at(-1)
        .map(({ key }) => key)
        .join('')
    for (const [index, merchant] of [...'abcdefghijk'].entries())
      await sendPayment(merchant, BigInt(100 - index), { merchant })
    expect(readTopMerchants()).toBe('abcdefghij')

    await driver.restart({ disk: 'lost' })
    await sendPayment('refund', -60n, { merchant: 'a' })
    expect(readTopMerchants()).toBe('bcdefghijk')
  })
})
