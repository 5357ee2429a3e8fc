import { StoreError } from '#common'
import type { StoreContext } from '#core/spi'

/** Bounds the memory for keys whose property names are data. */
const MAX_ENTRIES = 1000

/** The property orders of the objects at one path of a key. Array items have the path of their array. */
class PathOrders {
  /** The order of each set of names, by the JSON of the sorted names. */
  readonly byNames = new Map<string, readonly string[]>()
  readonly children = new Map<string, PathOrders>()
  lastOrder: readonly string[] = []
}

/**
 * The property orders of one store's JSON keys. Equal keys in two orders have different bytes, and so different rows.
 * Only written keys define an order, so that a query cannot make later writes fail.
 */
export class PropertyOrders {
  private readonly root = new PathOrders()
  private entryCount = 0
  /** The key that was checked last, if it has a set of names without a known order. */
  private newKey: unknown

  /** Throws `KEY_PROPERTY_ORDER` if an object in `key` has the properties of an earlier key in another order. */
  readonly check = (key: unknown): void => {
    this.newKey = undefined
    if (!this.visit(key, this.root, false)) this.newKey = key
  }

  /** Records the orders of `key` for the sets of names that have none yet. */
  readonly add = (key: unknown): void => {
    this.visit(key, this.root, true)
  }

  /** Records the orders of the key that was checked last. Call it when that key is written. */
  addLastKey(): void {
    if (this.newKey === undefined) return
    this.add(this.newKey)
    this.newKey = undefined
  }

  /** Returns whether all orders in `value` were known. */
  private visit(value: any, path: PathOrders, isAdding: boolean): boolean {
    const json = typeof value?.toJSON === 'function' ? value.toJSON() : value
    if (typeof json !== 'object' || json === null) return true
    let isKnown = true
    if (Array.isArray(json)) {
      for (const item of json) isKnown = this.visit(item, path, isAdding) && isKnown
      return isKnown
    }
    if (!hasOrder(json, path.lastOrder)) isKnown = this.lookUpOrder(json, path, isAdding)
    for (const name in json) {
      const item = json[name]
      if (typeof item !== 'object' || item === null) continue
      if (isAdding && !path.children.has(name) && this.entryCount++ < MAX_ENTRIES)
        path.children.set(name, new PathOrders())
      const child = path.children.get(name)
      isKnown = child !== undefined && this.visit(item, child, isAdding) && isKnown
    }
    return isKnown
  }

  private lookUpOrder(json: Record<string, unknown>, path: PathOrders, isAdding: boolean): boolean {
    const names = Object.keys(json).filter((name) => json[name] !== undefined)
    const id = JSON.stringify(names.toSorted())
    const order = path.byNames.get(id)
    if (order === undefined) {
      if (isAdding && this.entryCount++ < MAX_ENTRIES) path.byNames.set(id, names)
      return false
    }
    if (!isAdding && names.some((name, index) => name !== order[index])) throw createOrderError(order)
    path.lastOrder = order
    return true
  }
}

function hasOrder(json: Record<string, unknown>, order: readonly string[]): boolean {
  let index = 0
  for (const name in json) if (json[name] !== undefined && name !== order[index++]) return false
  return index === order.length
}

function createOrderError(order: readonly string[]): Error {
  // A name that is not an identifier may be data.
  const names = order.every((name) => /^[A-Za-z_]\w{0,63}$/.test(name)) ? ` (${order.join(', ')})` : ''
  return new StoreError(
    'KEY_PROPERTY_ORDER',
    `The JSON key has its properties in another order than the store's other keys${names}, so it would not match an ` +
      "equal key. Create all keys in that order. For a new store you can set propertyOrder to 'sorted' on the key " +
      "serde, and 'any' disables this check.",
  )
}

// The cache budget identifies the instance.
const ordersByInstance = new WeakMap<object, Map<string, PropertyOrders>>()

/** Returns the orders that an instance's partitions of `store` share, since the order also affects the partition. */
export function getPropertyOrders({ budget }: StoreContext, store: string): PropertyOrders {
  return ordersByInstance
    .getOrInsertComputed(budget, () => new Map())
    .getOrInsertComputed(store, () => new PropertyOrders())
}
