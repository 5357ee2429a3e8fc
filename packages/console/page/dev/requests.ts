import { useRef, useState } from 'preact/hooks'
import { fetchJson, type Resource, useResource } from '../api.ts'
import type { QueryValues } from '../router.ts'

/** Like `useResource`, but keeps the previous data on the screen while a new `version` loads. */
export function useVersionedResource<T>(path: string, values: QueryValues, version: number): Resource<T> {
  const resource = useResource<T>(path, { ...values, version })
  const latest = useRef<{ id: string; data: T } | undefined>(undefined)
  const id = JSON.stringify(values)
  if (resource.data !== undefined) latest.current = { id, data: resource.data }
  return { ...resource, data: latest.current?.id === id && !resource.error ? latest.current.data : undefined }
}

/** The state of a request that changes the steps. */
export interface Action {
  readonly isPending: boolean
  readonly error: string | undefined
  /** Resolves with the response, or with undefined if the request fails. */
  send<T>(url: string, init: RequestInit): Promise<T | undefined>
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'send'>>({ isPending: false, error: undefined })
  return {
    ...state,
    async send<T>(url: string, init: RequestInit): Promise<T | undefined> {
      setState({ isPending: true, error: undefined })
      try {
        const result = await fetchJson<T>(url, init)
        setState({ isPending: false, error: undefined })
        return result
      } catch (error) {
        setState({ isPending: false, error: (error as Error).message })
        return undefined
      }
    },
  }
}
