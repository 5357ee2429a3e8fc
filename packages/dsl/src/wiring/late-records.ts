import { KStream } from '../api/kstream.ts'
import type { LateRecordsCallback } from '../api/options.ts'
import type { KeyedFlow, StreamFlow } from '../graph/flows.ts'
import { createLateRecordsOperator, resultsOperator } from '../operators/late-records.ts'
import { appendOperator } from './streams.ts'

/**
 * Passes the late records of each input of the flow's operator to the callback with that index, and returns the flow
 * of the results. `keySerde` is the serde of the input keys. Without a callback no node is added.
 */
export function splitLateRecords<F extends StreamFlow>(
  flow: F,
  callbacks: readonly (LateRecordsCallback<any, any> | undefined)[],
  keySerde?: KeyedFlow['keySerde'],
): F {
  const { graph, node, origins } = flow
  const inputFlow: StreamFlow =
    'rekeyedBy' in flow ? flow : { graph, node, origins, keySerde: keySerde ?? (flow as KeyedFlow).keySerde }
  for (const [input, callback] of callbacks.entries()) {
    callback?.(new KStream(appendOperator(inputFlow, 'lateRecords', createLateRecordsOperator(input))))
  }
  return callbacks.some(Boolean) ? appendOperator(flow, 'results', resultsOperator) : flow
}
