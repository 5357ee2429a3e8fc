import { getErrorMessage, type StreamRecord } from '#common'
import type { SpanView, StepView, StoreResult, TraceEvent } from '#console'
import type { TracedOutput, TraceSpan } from '#core/internal'
import { formatRecord } from './format-data.ts'

const MAX_EVENTS = 200
const MAX_STACK_LINES = 4

/** A step, with the spans that it has caused directly. */
export interface StepTrace {
  readonly view: { -readonly [Name in keyof StepView]: StepView[Name] }
  readonly children: Span[]
}

/** The properties of a span that are known at its start. */
export type SpanHeader = Pick<SpanView, 'node' | 'taskId' | 'kind' | 'topic' | 'record' | 'timeMs'>

/** Receives the records that sinks send, and returns the event to show. */
export type OutputListener = (span: Span, output: TracedOutput) => TraceEvent

/** Formats an error with the top of its stack, which names the line of the user's code. */
function formatError(error: unknown): string {
  const frames =
    error instanceof Error
      ? (error.stack?.split('\n') ?? []).filter((line) => /^\s+at (?!.*node:internal)/.test(line))
      : []
  const frameworkIndex = frames.findIndex((line) => /[/\\](core|dsl)[/\\](src|dist)[/\\]/.test(line))
  const userFrames = frames.slice(0, frameworkIndex < 0 ? MAX_STACK_LINES : Math.min(frameworkIndex, MAX_STACK_LINES))
  return [getErrorMessage(error), ...userFrames].join('\n')
}

/** One call of a node. It joins its parent's trace at `attach`, so a punctuator without effects leaves no trace. */
export class Span implements TraceSpan {
  readonly header: SpanHeader
  readonly step: StepTrace
  readonly parent: Span | undefined
  readonly children: Span[] = []
  readonly events: TraceEvent[] = []
  omittedEventCount = 0
  /** A record counts once for each child that receives it. */
  forwardCount = 0
  /** The parent's `forwardCount` before this span. */
  readonly forwardIndex: number
  isRolledBack = false
  private readonly rollbackActions: (() => void)[] = []
  private isAttached = false
  private readonly onOutput: OutputListener

  constructor(header: SpanHeader, cause: Span | StepTrace, onOutput: OutputListener) {
    this.header = header
    this.parent = cause instanceof Span ? cause : undefined
    this.step = cause instanceof Span ? cause.step : cause
    this.forwardIndex = this.parent?.forwardCount ?? 0
    this.onOutput = onOutput
  }

  attach(): this {
    if (!this.isAttached) (this.parent ?? this.step).children.push(this)
    this.isAttached = true
    return this
  }

  startChild(node: string, record: StreamRecord<unknown, unknown>): Span {
    const header = { node, taskId: this.header.taskId, kind: 'record', record: formatRecord(record) } as const
    const child = new Span(header, this, this.onOutput).attach()
    this.attach().forwardCount++
    return child
  }

  /**
   * Returns the events that concern `child`. A loop over a store forwards one record for each entry, so only the
   * results that were read since the previous forward remain.
   */
  selectEvents(child: Span): readonly TraceEvent[] {
    const { forwardIndex } = child
    const isRelated = ({ forwardCount }: StoreResult): boolean => forwardCount === forwardIndex
    const isLoop = (event: TraceEvent): boolean =>
      event.kind === 'store' && event.isIterator && event.results.some(isRelated)
    if (this.forwardCount <= 1 || !this.events.some(isLoop)) return this.events
    return this.events.flatMap((event): TraceEvent | TraceEvent[] => {
      if (event.kind !== 'store') return event
      if (isLoop(event)) return { ...event, results: event.results.filter(isRelated) }
      // A call without a result is a write, which may precede or follow its entry's forward, so it cannot be attributed.
      return event.results.some(isRelated) ? event : []
    })
  }

  /** Beyond `MAX_EVENTS`, store calls are only counted. */
  addEvent(event: TraceEvent): void {
    if (event.kind !== 'store') this.attach()
    if (event.kind === 'store' && this.events.length >= MAX_EVENTS) this.omittedEventCount++
    else this.events.push(event)
  }

  addOutput(output: TracedOutput): void {
    this.addEvent(this.onOutput(this, output))
  }

  addDrop(reason: string): void {
    this.step.view.dropReason ??= reason
    this.addEvent({ kind: 'drop', text: reason })
  }

  addError(error: unknown): void {
    this.step.view.hasError = true
    this.addEvent({ kind: 'error', text: formatError(error) })
  }

  addRetry(error: unknown): void {
    this.addEvent({ kind: 'retry', text: getErrorMessage(error) })
  }

  addDeadLetter(topic: string): void {
    this.addEvent({ kind: 'deadLetter', text: topic })
  }

  markRolledBack(): void {
    this.isRolledBack = true
    for (const action of this.rollbackActions.splice(0).reverse()) action()
  }

  onRollback(action: () => void): void {
    this.rollbackActions.push(action)
  }
}
