import { expect, test } from 'vitest'
import { CommitLimit } from '../../src/runtime/standby/commit-limit.ts'
import { StandbyThrottle } from '../../src/runtime/standby/standby-throttle.ts'

const MIB = 1024 * 1024

/** Simulates `count` commits, and returns the size of each in MiB. */
function simulateCommits(limit: CommitLimit, count: number, durationMs: (mib: number) => number): number[] {
  return Array.from({ length: count }, () => {
    let mib = 0
    for (; !limit.isReached; mib++) limit.recordApplied(MIB)
    limit.recordCommit(durationMs(mib))
    return mib
  })
}

test("a standby's commit limit grows while commits are fast, and shrinks when they are slow", () => {
  const limit = new CommitLimit()
  expect(simulateCommits(limit, 6, (mib) => 10 * mib)).toEqual([2, 4, 8, 16, 16, 16])
  expect(simulateCommits(limit, 4, (mib) => 50 * mib)).toEqual([16, 8, 4, 4])
  expect(simulateCommits(limit, 3, () => 5000)).toEqual([4, 2, 2])
})

test('fast commits of a few records do not raise the limit', () => {
  const limit = new CommitLimit()
  for (let commit = 0; commit < 20; commit++) {
    limit.recordApplied(100)
    limit.recordCommit(1)
  }
  expect(simulateCommits(limit, 1, () => 1)).toEqual([2])
})

test('standbys yield after each time slice, sleep for its overrun, and are deferred for a new task', async () => {
  let nowMs = 0
  const delaysMs = []
  const setTimer = (callback, delayMs) => {
    delaysMs.push(delayMs)
    queueMicrotask(callback)
    return { cancel() {} }
  }
  const throttle = new StandbyThrottle({ now: () => nowMs, setTimer })
  const createTimedStep = (ms) => () => {
    nowMs += ms
  }
  await Promise.all([6, 6, 210, 110, 1, 1].map((ms) => throttle.run(createTimedStep(ms))))
  expect(delaysMs.splice(0)).toEqual([0, 200, 100])
  throttle.deferSteps(2000)
  await Promise.all([10, 1].map((ms) => throttle.run(createTimedStep(ms))))
  expect(delaysMs).toEqual([1990])
})
