import { expect, test } from 'vitest'
import { ThroughputMeter } from '../src/cluster/throughput.ts'

const createTaskStatus = (end, lag) => ({ id: '0_0', lag, inputs: [{ end, lag }] })

test('the catch-up time accounts for newly arriving input', () => {
  const meter = new ThroughputMeter()
  expect(meter.recordSample(createTaskStatus(1000, 1000), 0)).toEqual({ rate: null, catchUpSeconds: null })
  expect(meter.recordSample(createTaskStatus(1100, 800), 10_000)).toEqual({ rate: 30, catchUpSeconds: 40 })
  expect(meter.recordSample(createTaskStatus(2000, 1600), 60_000)).toEqual({ rate: 2, catchUpSeconds: null })
})
