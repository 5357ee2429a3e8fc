import { StreamRecord } from '#common'
import type { Processor, ProcessorContext, StoreBuilder } from '#core'
import type { Operator } from './operator.ts'

type Outputs<Output> = Output | readonly Output[] | IteratorObject<Output> | null | undefined | void

/** A processor whose `process` may also return or yield its output, from which the compiler infers the output type. */
export interface InlineProcessor<Input, Context, Output> {
  init?: (context: Context) => void | Promise<void>
  process: (record: Input) => Outputs<Output> | Promise<Outputs<Output>> | AsyncIterable<Output>
  close?: () => void | Promise<void>
}

/** Returns a new `InlineProcessor` on each call. Every processor supplier is one. */
export interface InlineSupplier<Input, Context, Output> {
  (): InlineProcessor<Input, Context, Output>
  stores?: () => readonly StoreBuilder[]
}

type AnyInlineProcessor = InlineProcessor<any, any, any>

/** Forwards the records in `result`. Other values are ignored, as in the Processor API. */
function forwardResult(context: ProcessorContext, result: any): void | Promise<void> {
  if (typeof result !== 'object' || result === null) return
  if (result instanceof StreamRecord) return context.forward(result)
  if (typeof result.then === 'function') return result.then((resolved: unknown) => forwardResult(context, resolved))
  if (Symbol.asyncIterator in result) return forwardAsyncResults(context, result)
  if (result instanceof Iterator || result[0] instanceof StreamRecord)
    for (const record of result) context.forward(record)
}

async function forwardAsyncResults(context: ProcessorContext, records: AsyncIterable<any>): Promise<void> {
  for await (const record of records) context.forward(record)
}

function wrapProcessor(processor: AnyInlineProcessor): Processor<any, any, any, any> {
  let context: ProcessorContext
  return {
    init(processorContext) {
      context = processorContext
      return processor.init?.(context)
    },
    process: (record) => forwardResult(context, processor.process(record)),
    close: () => processor.close?.(),
  }
}

/** Makes the processors of `supplier` forward what they return. An invalid supplier stays invalid, for `build` to report. */
export function forwardReturnedRecords(supplier: () => AnyInlineProcessor): Operator {
  if (supplier.prototype?.process) return supplier as Operator
  const wrappers = new WeakMap<AnyInlineProcessor, ReturnType<Operator>>()
  const wrapper = (): ReturnType<Operator> => {
    const processor = supplier()
    if (typeof processor?.process !== 'function') return processor as ReturnType<Operator>
    return wrappers.getOrInsertComputed(processor, wrapProcessor)
  }
  return Object.assign(wrapper, supplier)
}
