import { expect, test } from 'vitest'
import { resolveConfig } from '../../src/config/streams.ts'
import { CheckpointSchedule } from '../../src/runtime/state/checkpoint-schedule.ts'

test.each([
  ['after the interval', 2000, 100, 2000],
  ['later after a slow save', 2000, 1000, 20_000],
  ['within a minute after a very slow save', 2000, 3_600_000, 60_000],
  ['at once with an interval of 0', 0, 1000, 0],
])('the next checkpoint is due %s', (_, checkpointIntervalMs, spentMs, waitMs) => {
  let nowMs = 10_000
  const clock = { now: () => nowMs, setTimer: () => ({ cancel() {} }) }
  const schedule = new CheckpointSchedule(resolveConfig({ applicationId: 'app', clock, checkpointIntervalMs }))
  schedule.recordCommit(spentMs)
  nowMs += Math.max(0, waitMs - 1)
  expect(schedule.isDue()).toBe(waitMs === 0)
  nowMs += 1
  expect(schedule.isDue()).toBe(true)
})

test.each([
  [2000, 60_000],
  [600_000, 600_000],
  [0, 0],
])('with an interval of %d ms, a checkpoint is overdue after %d ms', (checkpointIntervalMs, waitMs) => {
  let nowMs = 10_000
  const clock = { now: () => nowMs, setTimer: () => ({ cancel() {} }) }
  const schedule = new CheckpointSchedule(resolveConfig({ applicationId: 'app', clock, checkpointIntervalMs }))
  nowMs += Math.max(0, waitMs - 1)
  expect(schedule.isOverdue()).toBe(waitMs === 0)
  nowMs += 1
  expect(schedule.isOverdue()).toBe(true)
})
