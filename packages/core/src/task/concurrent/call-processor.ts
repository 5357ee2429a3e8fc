import type { Processor } from '../../api/processor.ts'
import { NODE, type NodeContext } from '../nodes/context.ts'
import type { AnyRecord } from '../nodes/node.ts'
import type { ProcessorNode } from '../nodes/processor-node.ts'
import { callSequentially, type SequentialSettings } from './sequential-call.ts'

/**
 * Creates a processor whose records go to the function that `createAdmitter` returns. With a context that has no node,
 * such as a mock, it makes one call at a time with `sequentialSettings`.
 */
export function createCallProcessor(
  createAdmitter: (node: ProcessorNode) => (record: AnyRecord) => void,
  sequentialSettings: SequentialSettings,
): Processor<any, any, any, any> {
  let process: (record: AnyRecord) => void | Promise<void>
  const closeController = new AbortController()
  return {
    init(context) {
      const node = (context as Partial<NodeContext>)[NODE]
      process = node
        ? createAdmitter(node)
        : (record) => callSequentially(context, closeController.signal, sequentialSettings, record)
    },
    process: (record) => process(record),
    close: () => closeController.abort(),
  }
}
