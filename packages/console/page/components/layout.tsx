import type { ComponentChildren, JSX } from 'preact'
import { createLink } from '../router.ts'

interface ScreenLayoutProps {
  readonly title: string
  readonly description?: ComponentChildren
  /** The list that this screen shows an element of. */
  readonly parent?: { readonly title: string; readonly path: string }
  readonly children: ComponentChildren
}

/** A scrolling screen with a heading. */
export function ScreenLayout({ title, description, parent, children }: ScreenLayoutProps): JSX.Element {
  return (
    <div class="screen">
      <header>
        <h1>
          {parent && <a href={createLink(parent.path)}>{parent.title}</a>}
          {title}
        </h1>
        <p class="muted">{description}</p>
      </header>
      {children}
    </div>
  )
}

interface CardProps {
  readonly title?: string
  readonly toolbar?: ComponentChildren
  readonly children: ComponentChildren
}

export function Card({ title, toolbar, children }: CardProps): JSX.Element {
  return (
    <section class="card">
      {(title || toolbar) && (
        <header>
          {title && <h2>{title}</h2>}
          {toolbar}
        </header>
      )}
      {children}
    </section>
  )
}

/** Terms and their values. Entries without a value are omitted. */
export function Properties({ entries }: { entries: readonly (readonly [string, ComponentChildren])[] }): JSX.Element {
  return (
    <dl class="properties">
      {entries
        .filter(([, value]) => value != null && value !== false)
        .map(([term, value]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}
