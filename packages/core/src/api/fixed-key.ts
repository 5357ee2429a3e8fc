import type { RecordHeaders } from '#common'
import type { StoreBuilder } from '../spi/store.ts'
import type { ProcessingContext, ProcessorSupplier } from './processor.ts'

/** A record that can be neither constructed nor given another key. */
export interface FixedKeyRecord<K, V> {
  /** Exists only in the type, so that a `StreamRecord` is not assignable to this type. */
  readonly fixedKeyBrand: never
  readonly key: K
  readonly value: V
  readonly timestamp: number
  readonly headers: RecordHeaders
  withValue<NewV>(value: NewV): FixedKeyRecord<K, NewV>
  withTimestamp(timestamp: number): FixedKeyRecord<K, V>
  withHeaders(headers: RecordHeaders): FixedKeyRecord<K, V>
}

/** A context that forwards only records derived from those received. */
export interface FixedKeyProcessorContext<K, V> extends ProcessingContext {
  forward: (record: FixedKeyRecord<K, V>, childName?: string) => void
}

/** A processor that cannot change keys, and so keeps the partitioning. The compiler enforces that. */
export interface FixedKeyProcessor<K, VIn, VOut> {
  init?: (context: FixedKeyProcessorContext<K, VOut>) => void | Promise<void>
  process: (record: FixedKeyRecord<K, VIn>) => void | Promise<void>
  close?: () => void | Promise<void>
}

/** Returns a new fixed-key processor on each call. */
export interface FixedKeyProcessorSupplier<K, VIn, VOut> {
  (): FixedKeyProcessor<K, VIn, VOut>
  stores?: () => readonly StoreBuilder[]
}

/** A fixed-key processor that keeps its context in `this.context`. */
export abstract class ContextualFixedKeyProcessor<K, VIn, VOut> implements FixedKeyProcessor<K, VIn, VOut> {
  protected context!: FixedKeyProcessorContext<K, VOut>

  init(context: FixedKeyProcessorContext<K, VOut>): void | Promise<void> {
    this.context = context
  }

  abstract process(record: FixedKeyRecord<K, VIn>): void | Promise<void>
}

/**
 * Lets `addProcessor` take a fixed-key processor. As in Java, the key is guarded by the types alone.
 *
 * @example
 * ```ts
 * import { ContextualFixedKeyProcessor, fixedKey, type FixedKeyRecord } from 'millrace'
 *
 * class Length extends ContextualFixedKeyProcessor<string, string, number> {
 *   process(record: FixedKeyRecord<string, string>) {
 *     this.context.forward(record.withValue(record.value.length))
 *   }
 * }
 *
 * export const supplier = fixedKey(() => new Length())
 * ```
 */
export function fixedKey<K, VIn, VOut>(
  supplier: FixedKeyProcessorSupplier<K, VIn, VOut>,
): ProcessorSupplier<K, VIn, K, VOut> {
  return supplier as unknown as ProcessorSupplier<K, VIn, K, VOut>
}
