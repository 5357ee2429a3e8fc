import { useEffect, useState } from 'preact/hooks'
import { createUpdateLink, formatUrl, getRoute, type QueryValues } from './router.ts'

const TOKEN_KEY = 'millrace-token'

/** The interval at which live screens refresh. */
export const POLL_INTERVAL_MS = 2000

/** A failed request. `status` is 0 if the server did not respond. */
export class ApiError extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

/** Moves the token from the URL to the origin's storage, so that copied links omit it. Returns whether there was one. */
export function saveToken(): boolean {
  const { token } = getRoute().query
  if (token === undefined) return false
  localStorage.setItem(TOKEN_KEY, token)
  history.replaceState(null, '', createUpdateLink({ token: undefined }))
  return true
}

/** Sends a request with the token, and returns the JSON of the response. */
export async function fetchJson<T>(url: string, init: RequestInit = {}): Promise<T> {
  const authorization = `Bearer ${encodeURIComponent(localStorage.getItem(TOKEN_KEY) ?? '')}`
  let response: Response
  let body: any
  try {
    response = await fetch(url, { ...init, headers: { ...init.headers, authorization } })
    body = await response.json()
  } catch {
    throw new ApiError(0, 'The millrace command does not respond. Is it still running?')
  }
  if (!response.ok) throw new ApiError(response.status, body.error)
  return body
}

/** The state of a request. After a failed refresh, both `data` and `error` are set. */
export interface Resource<T> {
  readonly data?: T | undefined
  readonly error?: ApiError | undefined
  reload(): void
}

/** Fetches `path`, again whenever `values` change, and `pollIntervalMs` after each response. */
export function useResource<T>(path: string, values?: QueryValues, pollIntervalMs?: number): Resource<T> {
  const url = formatUrl(path, values)
  const [reloadCount, setReloadCount] = useState(0)
  const requestId = `${reloadCount} ${url}`
  const [result, setResult] = useState<{ requestId: string; data?: T | undefined; error?: ApiError }>()
  useEffect(() => {
    const controller = new AbortController()
    let timer: number | undefined
    let data: T | undefined
    const poll = async (): Promise<void> => {
      let error: ApiError | undefined
      try {
        data = await fetchJson<T>(url, { signal: controller.signal })
      } catch (cause) {
        error = cause as ApiError
      }
      if (controller.signal.aborted) return
      setResult({ requestId, data, error })
      if (pollIntervalMs !== undefined) timer = setTimeout(poll, pollIntervalMs)
    }
    void poll()
    return () => {
      controller.abort()
      clearTimeout(timer)
    }
  }, [requestId, pollIntervalMs])
  const { data, error } = result?.requestId === requestId ? result : ({} as Partial<Resource<T>>)
  return { data, error, reload: () => setReloadCount(reloadCount + 1) }
}
