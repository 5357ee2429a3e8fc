import { setTimeout as delay } from 'node:timers/promises'

type Falsy = false | 0 | '' | null | undefined

/** Resolves with the first truthy result of `check`. The timeout only bounds a failure. */
export async function waitFor<T>(
  description: string,
  check: () => T | Falsy | Promise<T | Falsy>,
  timeoutMs = 90_000,
): Promise<T> {
  const deadline = Date.now() + timeoutMs
  for (;;) {
    const result = await check()
    if (result) return result
    if (Date.now() > deadline) throw new Error(`Timed out after ${timeoutMs} ms waiting for ${description}.`)
    await delay(50)
  }
}
