import { abortable } from '#common'

interface Call<T> {
  readonly result: Promise<T>
  readonly abortController: AbortController
  waiterCount: number
}

/** Deduplicates concurrent calls by key. A call is aborted only when its last waiter has stopped waiting. */
export class SharedCalls<T> {
  private readonly calls = new Map<string, Call<T>>()

  async join(key: string, start: (signal: AbortSignal) => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    signal?.throwIfAborted()
    let call = this.calls.get(key)
    if (!call) {
      const abortController = new AbortController()
      call = { result: start(abortController.signal), abortController, waiterCount: 0 }
      this.calls.set(key, call)
    }
    call.waiterCount++
    try {
      return await (signal ? abortable(call.result, signal) : call.result)
    } finally {
      if (--call.waiterCount === 0) {
        this.calls.delete(key)
        call.abortController.abort()
      }
    }
  }
}
