import type { ComponentChildren, JSX } from 'preact'
import type { ApiError, Resource } from '../api.ts'
import type { Tone } from './badge.tsx'
import { Icon } from './icon.tsx'

const ERROR_TITLES: Readonly<Record<number, string>> = {
  0: 'The console is unreachable',
  400: 'This request is not valid',
  401: 'The console needs its token',
  404: 'Not found',
  503: 'The cluster is unreachable',
}

export function LoadingState({ text = 'Loading…' }: { text?: string | undefined }): JSX.Element {
  return (
    <div class="state" role="status">
      <span class="spinner" />
      <p>{text}</p>
    </div>
  )
}

/** Explains why there is nothing to show. */
export function MessageState({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="state" role="status">
      <Icon name="empty" />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  )
}

export function ErrorState({ error, reload }: { error: ApiError; reload(): void }): JSX.Element {
  return (
    <div class="state tone-bad" role="alert">
      <Icon name="warning" />
      <h2>{ERROR_TITLES[error.status] ?? 'The request failed'}</h2>
      <p>{error.message}</p>
      <button type="button" class="button" onClick={reload}>
        Try again
      </button>
    </div>
  )
}

export function Banner({ tone, children }: { tone: Tone; children: ComponentChildren }): JSX.Element {
  return (
    <div class={`banner tone-${tone}`} role="status">
      <Icon name="warning" />
      <p>{children}</p>
    </div>
  )
}

interface ResourceViewProps<T> {
  readonly resource: Resource<T>
  readonly loadingText?: string
  children(data: T): ComponentChildren
}

/** Renders a resource's data, or else its error or a spinner. */
export function ResourceView<T>({ resource, loadingText, children }: ResourceViewProps<T>): ComponentChildren {
  const { data, error, reload } = resource
  if (data !== undefined) return children(data)
  return error ? <ErrorState error={error} reload={reload} /> : <LoadingState text={loadingText} />
}
