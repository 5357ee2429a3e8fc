/** Resolves with whether `work` settled within `timeoutMs`. Clears its timer, and never rejects. */
export function settlesWithin(work: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    // After a blocked event loop, timers run before pending I/O callbacks. `setImmediate` lets those run first.
    const timer = setTimeout(() => setImmediate(resolve, false), timeoutMs)
    const settled = (): void => {
      clearTimeout(timer)
      resolve(true)
    }
    work.then(settled, settled)
  })
}
