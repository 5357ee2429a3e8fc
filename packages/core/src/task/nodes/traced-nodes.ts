// A task creates these subclasses only if it has a tracer, so the untraced nodes need no check per record.
import type { Punctuator } from '../../api/processor.ts'
import { createRecordlessOrigin, type Origin } from '../origin.ts'
import type { AnyRecord } from './node.ts'
import { ProcessorNode } from './processor-node.ts'
import { SinkNode } from './sink-node.ts'

function startSpan(node: string, record: AnyRecord, origin: Origin): Origin {
  const span = origin.span!.startChild(node, record)
  origin.rollbackScope?.onUndo(() => span.markRolledBack())
  return { ...origin, span }
}

/** A processor node that runs each call in a span. */
export class TracedProcessorNode extends ProcessorNode {
  override punctuate(
    punctuator: Punctuator,
    timeMs: number,
    origin: Origin = createRecordlessOrigin(this.scope.streamTimeMs),
  ): void {
    const span = this.scope.tracer!.startPunctuation(this.name, timeMs, origin.streamTimeMs)
    super.punctuate(punctuator, timeMs, { ...origin, span })
  }

  protected override handle(record: AnyRecord, origin: Origin): void {
    super.handle(record, startSpan(this.name, record, origin))
  }
}

/** A sink node that runs each call in a span, and reports the records that no rollback can discard. */
export class TracedSinkNode extends SinkNode {
  protected override handle(record: AnyRecord, origin: Origin): void {
    super.handle(record, startSpan(this.name, record, origin))
  }

  protected override addRoute(topic: string): Promise<unknown> | undefined {
    this.scope.tracer!.onSinkTopic(topic)
    return super.addRoute(topic)
  }

  protected override send(...parameters: Parameters<SinkNode['send']>): void {
    const [route, , key, value, record, { span, rollbackScope }] = parameters
    const failedCount = this.counters.failed
    super.send(...parameters)
    if (this.counters.failed > failedCount) return
    const output = {
      topic: route.topic,
      key: key && Buffer.from(key),
      value: value && Buffer.from(value),
      timestamp: record.timestamp,
      headers: route.value.applyChanges(route.key.applyChanges(record.headers)),
    }
    if (rollbackScope) rollbackScope.onKeep(() => span!.addOutput(output))
    else span!.addOutput(output)
  }
}
