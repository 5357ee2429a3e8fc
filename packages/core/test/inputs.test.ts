import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Inputs } from '../src/task/input/inputs.ts'

/** Creates `Inputs` over queues of timestamps. `counter.readCount` counts the reads of any queue's head. */
function createInputs(timestampsByQueue, limitsClosing) {
  const counter = { readCount: 0 }
  const queues = timestampsByQueue.map((timestamps, index) => ({
    topic: `topic${index}`,
    partition: 0,
    index,
    source: { name: 'source' },
    lag: 0,
    partitionTimeMs: -1,
    get length() {
      return this.timestamps.length
    },
    timestamps: [...timestamps],
    fillHead() {},
    add(batch) {
      this.timestamps.push(...batch.records)
      this.lag = batch.lag
    },
    get head() {
      return this.headTimeMs === undefined ? undefined : {}
    },
    get headTimeMs() {
      counter.readCount++
      return this.timestamps[0]
    },
  }))
  const config = { maxTaskIdleMs: 0, clock: { now: () => 0 } }
  const inputs = new Inputs(queues, { options: { plan: {}, config, inputs: [] }, sequencer: { isDrained: true } })
  inputs.limitsClosing = limitsClosing
  return { inputs, queues, counter }
}

test.each([
  [1, false],
  [20, false],
  [20, true],
])(
  'selecting among 1,000 inputs of %i records reads a logarithmic number of heads (limitsClosing: %s)',
  (length, limitsClosing) => {
    const { inputs, counter } = createInputs(
      Array.from({ length: 1000 }, () => Array.from({ length }, (_, ms) => ms)),
      limitsClosing,
    )
    let recordCount = 0
    for (let queue = inputs.next(); queue; queue = inputs.next(), recordCount++) queue.timestamps.shift()
    expect(recordCount).toBe(1000 * length)
    expect(counter.readCount / recordCount).toBeLessThan(60)
  },
)

test('selects the earliest head, prefers the lowest index, and waits for an empty input with lag', async () => {
  const timestamps = fc.array(fc.nat(5))
  const batch = fc.record({ index: fc.nat(6), records: timestamps, lag: fc.constantFrom(0, 0, 0, 1, undefined) })
  const steps = fc.array(fc.tuple(batch, fc.nat(15)))
  const property = fc.property(
    fc.array(timestamps, { minLength: 7, maxLength: 14, size: 'max' }),
    steps,
    fc.boolean(),
    (initial, batches, limitsClosing) => {
      const { inputs, queues } = createInputs(initial, limitsClosing)
      for (const [{ index, records, lag }, takeCount] of batches) {
        inputs.add({ topic: `topic${index}`, partition: 0, records, lag })
        for (let count = 0; count < takeCount; count++) {
          const mustWait = queues.some((queue) => !queue.head && queue.lag !== 0)
          const [earliest] = queues.filter((queue) => queue.head).sort((a, b) => a.headTimeMs - b.headTimeMs)
          const queue = inputs.next()
          expect(queue?.index).toBe(mustWait ? undefined : earliest?.index)
          const unreadTimesMs = queues.map(({ headTimeMs, lag }) => headTimeMs ?? (lag === 0 ? Infinity : -1))
          if (limitsClosing) expect(queues.map(({ unreadTimeMs }) => unreadTimeMs)).toEqual(unreadTimesMs)
          queue?.timestamps.shift()
        }
      }
    },
  )
  await fc.assert(property, { seed: 1 })
})
