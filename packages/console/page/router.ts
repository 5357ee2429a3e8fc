import { useEffect, useState } from 'preact/hooks'

/** The parameters of a link or request. Undefined ones are omitted. */
export type QueryValues = Readonly<Record<string, string | number | undefined>>

/** The state of the page. All of it is in the URL's fragment, so a link survives a reload. */
export interface Route {
  readonly path: string
  readonly query: Readonly<Record<string, string | undefined>>
}

/** Formats `path` with a query string. */
export function formatUrl(path: string, values: QueryValues = {}): string {
  const entries = Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]))
  return entries.length === 0 ? path : `${path}?${new URLSearchParams(entries)}`
}

/** Returns the `href` of a screen. */
export function createLink(path: string, values?: QueryValues): string {
  return `#${formatUrl(path, values)}`
}

export function getRoute(): Route {
  const [path, query] = location.hash.slice(1).split('?', 2)
  return { path: path || '/', query: Object.fromEntries(new URLSearchParams(query)) }
}

/** Returns the `href` of the current route with `changes` applied to its query. */
export function createUpdateLink(changes: QueryValues): string {
  const { path, query } = getRoute()
  return createLink(path, { ...query, ...changes })
}

/** Applies `changes` to the current query. With `replace`, it adds no history entry. */
export function updateQuery(changes: QueryValues, mode: 'assign' | 'replace' = 'assign'): void {
  location[mode](createUpdateLink(changes))
}

export function useRoute(): Route {
  const [route, setRoute] = useState(getRoute)
  useEffect(() => {
    const updateRoute = (): void => setRoute(getRoute())
    addEventListener('hashchange', updateRoute)
    updateRoute()
    return () => removeEventListener('hashchange', updateRoute)
  }, [])
  return route
}
