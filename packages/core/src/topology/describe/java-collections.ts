// Java's description prints its collections unsorted, so its text depends on their iteration order.

/** Sorts `items` by name in the iteration order of a `java.util.HashMap` sized for `entryCount` entries. */
export function sortInHashOrder<T>(items: readonly T[], getName: (item: T) => string, entryCount: number): T[] {
  let capacity = 16
  while (entryCount > 0.75 * capacity) capacity *= 2
  const getBucket = (name: string): number => {
    let hash = 0
    for (let i = 0; i < name.length; i++) hash = (Math.imul(31, hash) + name.charCodeAt(i)) | 0
    return (hash ^ (hash >>> 16)) & (capacity - 1)
  }
  return items
    .map((item) => ({ item, bucket: getBucket(getName(item)) }))
    .sort((a, b) => a.bucket - b.bucket)
    .map(({ item }) => item)
}

type Side = 0 | 1

interface TreeNode<T> {
  readonly item: T
  red: boolean
  readonly children: [TreeNode<T> | undefined, TreeNode<T> | undefined]
}

/**
 * A red-black tree of the same shape as a `java.util.TreeSet`. Java changes its items' sort keys after inserting them,
 * so the position of the next item depends on that shape, and another sorted set would give a different order.
 */
export class JavaTreeSet<T> {
  private root: TreeNode<T> | undefined
  private readonly compare: (a: T, b: T) => number

  constructor(compare: (a: T, b: T) => number) {
    this.compare = compare
  }

  /** Returns whether `item` was inserted. */
  add(item: T): boolean {
    const newNode: TreeNode<T> = { item, red: true, children: [undefined, undefined] }
    let added = false
    const insert = (node: TreeNode<T> | undefined): TreeNode<T> => {
      added = !node
      if (!node) return newNode
      const order = this.compare(item, node.item)
      if (order === 0) return node
      const side = order < 0 ? 0 : 1
      node.children[side] = insert(node.children[side])
      return rebalance(node, side)
    }
    this.root = insert(this.root)
    this.root.red = false
    return added
  }

  toArray(): T[] {
    const walk = (node: TreeNode<T> | undefined): T[] =>
      node ? [...walk(node.children[0]), node.item, ...walk(node.children[1])] : []
    return walk(this.root)
  }
}

// Repairs a red child of the red child on `side`.
function rebalance<T>(root: TreeNode<T>, side: Side): TreeNode<T> {
  const otherSide = getOppositeSide(side)
  const child = root.children[side]!
  if (!child.red || !child.children.some((grandchild) => grandchild?.red)) return root
  const uncle = root.children[otherSide]
  root.red = true
  if (uncle?.red) {
    child.red = false
    uncle.red = false
    return root
  }
  if (child.children[otherSide]?.red) root.children[side] = rotate(child, otherSide)
  const newRoot = rotate(root, side)
  newRoot.red = false
  return newRoot
}

function rotate<T>(root: TreeNode<T>, side: Side): TreeNode<T> {
  const child = root.children[side]!
  root.children[side] = child.children[getOppositeSide(side)]
  child.children[getOppositeSide(side)] = root
  return child
}

function getOppositeSide(side: Side): Side {
  return side === 0 ? 1 : 0
}
