import type { ComponentChildren, JSX } from 'preact'

/** A color with a meaning. */
export type Tone = 'neutral' | 'accent' | 'good' | 'warning' | 'bad'

export function Badge({
  tone = 'neutral',
  children,
}: {
  tone?: Tone | undefined
  children: ComponentChildren
}): JSX.Element {
  return <span class={`badge tone-${tone}`}>{children}</span>
}
