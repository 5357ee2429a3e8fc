import type { Serde, Windowed } from 'millrace'
import { Serdes } from 'millrace/serdes'

/** The record value in every simulated graph. Callbacks branch only on keys and `ids`, which duplicates preserve. */
export interface Event {
  /** The sorted ids of the inputs that it derives from, such as `#12`. */
  readonly ids: readonly string[]
  /** A checksum of all its inputs, sensitive to duplicates. */
  readonly sum: number
  /** Describes the state that the last operator read. */
  readonly note?: string
  /** In a join of tables, the ids of the right row. */
  readonly partner?: string
}

/** The key of any simulated flow. */
export type Key = string | Windowed<string> | null

/** The serde of all values. */
export const json: Serde<any> = Serdes.json<any>()

/** The identity element of `addEvents`. */
export const EMPTY_EVENT: Event = { ids: [], sum: 0 }

const MODULUS = 1_000_003

/** Returns the FNV-1a hash of `text`, as an integer below `bound`. */
export function hashText(text: string, bound: number): number {
  let state = 0x811c9dc5
  for (let index = 0; index < text.length; index++) state = Math.imul(state ^ text.charCodeAt(index), 0x01000193)
  return ((state ^ (state >>> 15)) >>> 0) % bound
}

/** The name of the secondary index of simulated stores. */
export const INDEX_NAME = 'hash'

/** Returns an index key that changes with most writes. It leaves a quarter of the values out of the index. */
export function selectIndexKey(value: unknown): number | null {
  return hashText(JSON.stringify(value), 4) || null
}

/** Combines two events. The operation is commutative. */
export function addEvents(left: Event, right: Event): Event {
  return { ids: [...new Set([...left.ids, ...right.ids])].sort(), sum: (left.sum + right.sum) % MODULUS }
}

/** The inverse of `addEvents`. */
export function subtractEvent(total: Event, part: Event): Event {
  return { ids: total.ids.filter((id) => !part.ids.includes(id)), sum: (total.sum - part.sum + MODULUS) % MODULUS }
}

/** Returns `event` with `state`, which may be null, mixed into its checksum. */
export function applyState(event: Event, state: Event | null): Event {
  const note = state ? `saw ${state.ids.length > 3 ? `${state.ids.length} ids` : state.ids.join(' ')}` : 'saw nothing'
  return { ids: event.ids, sum: (event.sum * 31 + (state?.sum ?? 7)) % MODULUS, note }
}

/** Returns `event` with `sum` incremented, or null for null. */
export function incrementSum<E extends Event | null>(event: E): E {
  return event && { ...event, sum: (event.sum + 1) % MODULUS }
}

/** A key as it appears in results. */
export function formatKey(key: Key): string | null {
  return key === null || typeof key === 'string' ? key : `${key.key}@${key.start}-${key.end}`
}

/** All ids in any text, bytes or value. */
export function extractIds(data: unknown): string[] {
  const text = typeof data === 'string' || Buffer.isBuffer(data) ? `${data}` : JSON.stringify(data ?? null)
  return text.match(/#[\w@-]+/g) ?? []
}

/** Whether the callback of `step` throws for `event`, if that step has the option `throws`. */
export function isPoison(step: string, event: Event | null): boolean {
  return event !== null && hashText(`${step} ${event.ids}`, 8) === 0
}

/** Throws if one of the events is poison. The message names the step and the events, for the dead letter. */
export function throwIfPoison(step: string, ...events: (Event | null)[]): void {
  if (!events.some((event) => isPoison(step, event))) return
  throw new Error(`poison at ${step}: ${events.flatMap((event) => event?.ids ?? []).join(' ')}`)
}
