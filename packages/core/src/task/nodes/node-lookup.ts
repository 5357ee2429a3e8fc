// Finds the node of a context, also if a processor wrapper has replaced the context with an object of its own.
import { AsyncLocalStorage } from 'node:async_hooks'
import { StreamsError } from '#common'
import type { ProcessingContext } from '../../api/processor.ts'
import { NODE, type NodeContext } from './context.ts'
import type { ProcessorNode } from './processor-node.ts'

/** `node` is cleared when `init` has completed, because timers that `init` starts inherit the storage. */
export interface Initialization {
  node: ProcessorNode | undefined
}

const initializations = new AsyncLocalStorage<Initialization>()
const nodesByContext = new WeakMap<ProcessingContext, ProcessorNode>()

/** Calls `init`. Each unknown context that is looked up during the call is bound to `initialization.node`. */
export function runInitialization<T>(initialization: Initialization, init: () => T): T {
  return initializations.run(initialization, init)
}

/** Returns the node of `context`. A wrapper's own context must first be looked up during `init`. */
export function findNode(context: ProcessingContext): ProcessorNode | undefined {
  const boundNode = (context as Partial<NodeContext>)[NODE] ?? nodesByContext.get(context)
  if (boundNode) return boundNode
  const node = initializations.getStore()?.node
  if (node) nodesByContext.set(context, node)
  return node
}

/** Binds `context` to its node, for an operator that needs the node only after `init`. Call it in `init`. */
export function bindContext(context: ProcessingContext): void {
  findNode(context)
}

/** Like `findNode`, but throws if `context` has no node. */
export function getNode(context: ProcessingContext): ProcessorNode {
  const node = findNode(context)
  if (node) return node
  throw new StreamsError(
    'PROCESSING_FAILED',
    "A processorWrapper passed its own context to a DSL operator outside init. Call the operator's init in the " +
      "wrapper's init, or derive the context with Object.create(context).",
  )
}
