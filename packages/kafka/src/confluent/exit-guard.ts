// Node.js joins the threads of its pool before the process ends, so a call of the client that never returns makes even
// process.exit() hang, and no JavaScript runs by then.
import type { Driver } from './driver.ts'

const guardedCallCounts = new Map<Driver, number>()

/** Ensures that `process.exit()` terminates the process while `work` may block a pool thread. */
export function guardExit(driver: Driver, work: Promise<unknown>): void {
  const changeCount = (change: number): number => {
    guardedCallCounts.set(driver, (guardedCallCounts.get(driver) ?? 0) + change)
    return guardedCallCounts.get(driver)!
  }
  if (changeCount(1) === 1) process.on('exit', driver.forceExit)
  const release = (): void => void (changeCount(-1) === 0 && process.off('exit', driver.forceExit))
  work.then(release, release)
}
