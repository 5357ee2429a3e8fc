import { createTopologyError, formatValue, getErrorMessage, quoteName, topologyValidator } from '#common'
import type { ProcessorSupplier, ProcessorWrapper } from '../../api/processor.ts'
import type { StoreBuilder } from '../../spi/store.ts'
import { checkList, checkStoreBuilder } from './arguments.ts'

type AnySupplier = ProcessorSupplier<any, any, any, any>

/** A validated and wrapped supplier, with the stores that it provides. */
export interface PreparedSupplier {
  readonly supplier: AnySupplier
  readonly stores: StoreBuilder[]
}

/** Validates and wraps a supplier. The stores of both suppliers are merged, so `wrapper` need not forward `stores`. */
export function prepareSupplier(
  name: string,
  userSupplier: unknown,
  wrapper: ProcessorWrapper | undefined,
): PreparedSupplier {
  const label = `supplier of processor ${quoteName(name)}`
  const supplier = checkSupplier(label, userSupplier)
  const stores = getProvidedStores(label, supplier)
  if (!wrapper) return { supplier, stores }

  const result = callUserCode(`The processor wrapper, given ${quoteName(name)},`, () => wrapper(name, supplier))
  const wrapped = checkSupplier(`wrapped ${label}`, result)
  const wrapperStores = getProvidedStores(`wrapped ${label}`, wrapped)
  // Compare by name, because a forwarded `stores` function may create new builders on each call.
  return {
    supplier: wrapped,
    stores: [...wrapperStores, ...stores.filter((store) => !wrapperStores.some((s) => s.name === store.name))],
  }
}

function checkSupplier(label: string, supplier: any): AnySupplier {
  if (typeof supplier !== 'function') {
    throw topologyValidator.createValueError(
      `The ${label}`,
      'a function that makes a processor, such as () => new MyProcessor()',
      supplier,
    )
  }
  if (typeof supplier.prototype?.process === 'function') {
    throw createTopologyError(`The ${label} is a class. Pass () => new ${supplier.name}() instead.`)
  }
  const processor: any = callUserCode(`The ${label}`, supplier)
  if (typeof processor?.process !== 'function') {
    throw createTopologyError(
      `The ${label} must return an object with a process method, but returned ${formatValue(processor)}.`,
    )
  }
  if (callUserCode(`The ${label}`, supplier) === processor) {
    throw createTopologyError(
      `The ${label} returns the same object each time. Every task needs its own: create the processor inside the supplier.`,
    )
  }
  return supplier
}

function getProvidedStores(label: string, supplier: AnySupplier): StoreBuilder[] {
  if (supplier.stores === undefined) return []
  if (typeof supplier.stores !== 'function')
    throw topologyValidator.createValueError(`stores of the ${label}`, 'a function', supplier.stores)
  const stores = callUserCode(`stores() of the ${label}`, () => supplier.stores?.())
  return checkList(`The result of stores() of the ${label}`, stores, (store) =>
    checkStoreBuilder(`Each of the stores() of the ${label}`, store),
  )
}

function callUserCode<T>(label: string, call: () => T): T {
  try {
    return call()
  } catch (error) {
    throw createTopologyError(`${label} threw: ${getErrorMessage(error)}`, error)
  }
}

const TABLE_LOOKUP: unique symbol = Symbol.for('millrace.table-lookup')

/**
 * Declares that the supplier's processor only reads the stores that it shares with other processors, as a stream-table
 * join does. Records that reach it then wait for the inputs of those processors, and these inputs do not wait for it.
 * Without this declaration, the inputs of processors that share a store wait for each other, in timestamp order.
 * The declaration does not apply to `writtenStores`.
 */
export function markTableLookup<S extends ProcessorSupplier<any, any, any, any>>(
  supplier: S,
  writtenStores: readonly string[] = [],
): S {
  return Object.assign(supplier, { [TABLE_LOOKUP]: writtenStores })
}

/** Returns the `writtenStores` of `markTableLookup`, or undefined if `supplier` was not passed to it. */
export function getWrittenStores(supplier: object): readonly string[] | undefined {
  return (supplier as { [TABLE_LOOKUP]?: readonly string[] })[TABLE_LOOKUP]
}
