import { type ProcessorContext, PunctuationType, Topology } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { expect } from 'vitest'
import { describeBroker, topics } from '../support/broker.ts'
import { waitFor } from '../support/wait.ts'
import { appTest, GUARANTEES } from './application.ts'
import { TEXT_SOURCE } from './counting.ts'

describeBroker("the slowest input's time", { concurrent: true }, () => {
  appTest.for(GUARANTEES)(
    'crosses a repartition, and passes an idle input (%s)',
    async (processingGuarantee, { app }) => {
      await topics.create(app.input, 2)
      const startMs = Date.now() - 60_000
      const times: number[] = []
      const createTimeRecorder = () => ({
        init: (context: ProcessorContext) =>
          void context.schedule(1, PunctuationType.SLOWEST_INPUT_TIME, (timeMs) => void times.push(timeMs - startMs)),
        process() {},
      })
      const topology = new Topology()
        .addSource({ name: 'in', topics: [app.input], ...TEXT_SOURCE })
        .addRepartition({
          name: 'moved',
          parents: ['in'],
          partitionCount: 1,
          keySerde: Serdes.string,
          valueSerde: Serdes.string,
        })
        .addProcessor('watch', createTimeRecorder, 'moved')
      const send = (partition: number, afterMs: number) =>
        topics.produce(app.input, [{ key: 'k', value: 'v', partition, timestamp: startMs + afterMs }])
      await Promise.all([send(0, 5000), send(1, 10)])
      const config = { processingGuarantee }
      const firstInstance = await app.start(config, topology)
      await waitFor('the time of the slower partition', () => times.length > 0)
      await send(1, 20)
      await waitFor('its next time', () => times.length > 1)
      expect(times).toEqual([10, 20])

      await firstInstance.streams.close({ leaveGroup: true })
      await app.start({ ...config, inputIdleMs: 500 }, topology)
      await waitFor('the time of the faster partition', () => times.at(-1) === 5000)
    },
  )
})
