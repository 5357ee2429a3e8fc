interface ListNode {
  readonly key: string
  previous: ListNode
  next: ListNode
}

/** Creates an unlinked node, which points to itself. */
function createNode(key: string): ListNode {
  const node = { key, previous: null, next: null } as unknown as ListNode
  node.previous = node.next = node
  return node
}

/**
 * Keys in order of use. A `Set` is unsuitable: V8 leaves each deleted entry in its hash chain until the next rehash, so
 * repeatedly deleting and adding one key takes time in proportion to the set's size.
 */
export class LruOrder {
  size = 0
  private readonly nodes = new Map<string, ListNode>()
  private readonly sentinel = createNode('')

  /** The least recently used key. `size` must be positive. */
  get oldestKey(): string {
    return this.sentinel.next.key
  }

  has(key: string): boolean {
    const node = this.nodes.get(key)
    return node !== undefined && node.next !== node
  }

  /** Adds `key` if it is absent, and makes it the most recently used. */
  add(key: string): void {
    const { sentinel } = this
    const node = this.nodes.getOrInsertComputed(key, createNode)
    this.unlink(node)
    node.previous = sentinel.previous
    node.next = sentinel
    sentinel.previous.next = node
    sentinel.previous = node
    this.size++
  }

  /** Only the oldest key leaves the map immediately. Others may be added again soon, and are purged in bulk. */
  delete(key: string): void {
    const node = this.nodes.get(key)
    if (node === undefined) return
    if (node === this.sentinel.next) this.nodes.delete(key)
    this.unlink(node)
    if (this.nodes.size <= 2 * this.size) return
    for (const candidate of this.nodes.values()) if (candidate.next === candidate) this.nodes.delete(candidate.key)
  }

  private unlink(node: ListNode): void {
    if (node.next === node) return
    node.previous.next = node.next
    node.next.previous = node.previous
    node.previous = node.next = node
    this.size--
  }
}
