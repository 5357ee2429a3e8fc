import type { InputQueue } from './input-queue.ts'

function compareHeads(first: InputQueue, second: InputQueue): number {
  return first.headTimeMs - second.headTimeMs || first.index - second.index
}

/** Returns a binary min-heap of the `queues` that have a head, ordered by `headTimeMs` and then by `index`. */
export function createInputHeap(queues: readonly InputQueue[]): InputQueue[] {
  return queues.filter((queue) => queue.head !== undefined).sort(compareHeads)
}

/** Restores the order of `heap` after the head of its root has changed. Removes a root that has no head. */
export function updateHeapRoot(heap: InputQueue[]): void {
  const queue = heap[0]!.head === undefined ? heap.pop()! : heap[0]!
  if (heap.length === 0) return
  let index = 0
  for (let child = 1; child < heap.length; child = 2 * index + 1) {
    if (child + 1 < heap.length && compareHeads(heap[child + 1]!, heap[child]!) < 0) child++
    if (compareHeads(queue, heap[child]!) < 0) break
    heap[index] = heap[child]!
    index = child
  }
  heap[index] = queue
}

/** Returns whether `queue` would be the root of a heap of `queues`. */
export function isEarliest(queue: InputQueue, queues: readonly InputQueue[]): boolean {
  return queues.every((other) => other.head === undefined || compareHeads(queue, other) <= 0)
}
