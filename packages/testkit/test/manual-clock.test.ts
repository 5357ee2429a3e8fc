import { expect, test } from 'vitest'
import { sleep } from '#common'
import { ManualClock } from '../src/index.ts'

test('fires timers by due time, then by creation, with the clock at each due time', async () => {
  const clock = new ManualClock(1000)
  const fired = []
  for (const [name, delay] of Object.entries({ c: 20, a: 10, b: 10, late: 31 })) {
    clock.setTimer(() => fired.push(`${name}@${clock.now()}`), delay)
  }
  clock.setTimer(() => fired.push('cancelled'), 5).cancel()
  await clock.advance(30)
  expect(fired).toEqual(['a@1010', 'b@1010', 'c@1020'])
  expect([clock.now(), clock.pendingTimers]).toEqual([1030, 1])
})

test('runs all promise callbacks between two timers', async () => {
  const clock = new ManualClock()
  const order = []
  sleep(clock, 1).then(async () => {
    for (let i = 0; i < 100; i++) await null
    order.push('promises')
  })
  clock.setTimer(() => order.push('timer'), 1)
  await clock.advance(1)
  expect(order).toEqual(['promises', 'timer'])
})

test('run returns the result of the promise and stops the clock when it settles', async () => {
  const clock = new ManualClock(0)
  expect(await clock.run(sleep(clock, 500).then(() => 'done'))).toBe('done')
  expect(clock.now()).toBe(500)
  await expect(clock.run(sleep(clock, 1).then(() => Promise.reject(new Error('no'))))).rejects.toThrow('no')
})

test('runUntil times out, and advance rejects a negative duration', async () => {
  const clock = new ManualClock(0)
  await expect(clock.runUntil(() => false, { timeoutMs: 50 })).rejects.toMatchObject({ code: 'WAIT_TIMED_OUT' })
  expect(clock.now()).toBe(50)
  await expect(clock.advance(-1)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
})
