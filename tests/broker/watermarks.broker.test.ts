import { setTimeout as delay } from 'node:timers/promises'
import { expect } from 'vitest'
import {
  buildCustomerJoin,
  buildWordCount,
  createCustomers,
  createOrders,
  createWords,
  RECORD_COUNT,
} from '../support/backlogs.ts'
import { describeBroker, topics } from '../support/broker.ts'
import { appTest, GUARANTEES } from './application.ts'

describeBroker('a backlog behind a repartition', { concurrent: true }, () => {
  appTest.for(GUARANTEES)(
    'is counted completely by a windowed aggregation (%s)',
    async (processingGuarantee, { app }) => {
      await app.createTopics(2)
      await topics.produce(app.input, createWords(Date.now()))
      await app.start({ processingGuarantee }, buildWordCount(app.input, app.output))
      const sumCounts = (records) => records.reduce((sum, { value }) => sum + Number(value), 0)
      const results = await topics.readUntil(app.output, (records) => sumCounts(records) >= 2 * RECORD_COUNT)
      expect(sumCounts(results)).toBe(2 * RECORD_COUNT)
    },
  )

  appTest.for(GUARANTEES)(
    'is in the table before a later record joins it (%s)',
    async (processingGuarantee, { app }) => {
      const customers = `${app.id}.customers`
      await Promise.all([app.createTopics(2), topics.create(customers, 2)])
      await topics.produce(customers, createCustomers(Date.now()))
      await topics.produce(app.input, createOrders(Date.now()))
      await app.start(
        { processingGuarantee },
        buildCustomerJoin(customers, app.input, app.output, (id) => delay(2, id)),
      )
      const results = await topics.readUntil(app.output, (records) => records.length >= RECORD_COUNT)
      expect(results.filter(({ value }) => String(value) === 'match')).toHaveLength(RECORD_COUNT)
    },
  )
})
