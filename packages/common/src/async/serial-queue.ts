/** Runs asynchronous steps one at a time, in order. */
export class SerialQueue {
  private tail: Promise<unknown> = Promise.resolve()

  run<T>(step: () => T | Promise<T>): Promise<T> {
    const result = this.tail.then(step)
    this.tail = result.catch(() => {})
    return result
  }
}
