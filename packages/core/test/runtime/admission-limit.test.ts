import { expect, test } from 'vitest'
import { AdmissionLimit } from '../../src/runtime/tasks/admission-limit.ts'

test('the limit halves after a timeout, and doubles only after a commit with records', () => {
  const limit = new AdmissionLimit()
  limit.record(40, 1000)
  limit.onTimeout()
  limit.reset()
  limit.onCommit()
  expect(limit.remainingCount).toBe(20)
  limit.record(20, 10)
  expect(limit.remainingCount).toBe(0)
  limit.onCommit()
  expect(limit.remainingCount).toBe(40)
})

test('a single record is too slow only if the task itself used the time', () => {
  const limit = new AdmissionLimit()
  limit.record(1, 900)
  expect(limit.isSingleRecordTooSlow(1000)).toBe(false)
  limit.onTimeout()
  expect(limit.isSingleRecordTooSlow(1000)).toBe(true)
  limit.reset()
  limit.record(1, 5)
  expect(limit.isSingleRecordTooSlow(1000)).toBe(false)
})
