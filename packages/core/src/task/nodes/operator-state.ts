import type { ProcessingContext } from '../../api/processor.ts'
import { findNode } from './node-lookup.ts'

/**
 * Registers state that an operator keeps outside its stores. `capture` runs before each call of the node that may be
 * rolled back, and returns a function that restores the state. That function runs after the stores are rolled back.
 */
export function restoreOnRollback(context: ProcessingContext, capture: () => () => void): void {
  findNode(context)?.addStateCapture(capture)
}
