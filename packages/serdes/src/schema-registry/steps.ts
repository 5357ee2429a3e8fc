/** A generator that yields promises. Unlike an async function, it completes synchronously if it yields none. */
export type Steps<T> = Generator<Promise<unknown>, T, any>

/** The `await` of `Steps`. */
export function* awaitValue<T>(value: T | Promise<T>): Steps<T> {
  return typeof (value as Promise<T> | null)?.then === 'function' ? yield value as Promise<T> : (value as T)
}

/** Runs the steps, and returns a promise only if they have to wait. */
export function runSteps(steps: Steps<unknown>, step = steps.next()): Promise<void> | undefined {
  if (step.done) return undefined
  return step.value.then(
    (value) => runSteps(steps, steps.next(value)),
    (error) => runSteps(steps, steps.throw(error)),
  )
}
