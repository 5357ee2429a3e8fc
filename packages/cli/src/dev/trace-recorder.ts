import type { OutputView, SpanView, TracedRecord, TraceEvent, TraceView } from '#console'
import type { TaskTracer, TopologyPlan, TracedOutput, TracedTask, Tracer } from '#core/internal'
import { findTopicSerdes, findTopicSource } from '#core/internal'
import type { RawRecord } from '#kafka'
import { formatRecord } from './format-data.ts'
import { Span, type SpanHeader, type StepTrace } from './span.ts'
import { StoreTracer } from './store-tracer.ts'

const MAX_SPANS = 500

/** A record that a sink has written to a topic other than a repartition topic. */
export interface Output {
  readonly view: OutputView
  readonly bytes: TracedOutput
  readonly span: Span
}

type RecordBytes = Pick<TracedOutput, 'topic' | 'key' | 'value' | 'timestamp'>

function getContentId({ topic, key, value, timestamp }: RecordBytes): string {
  return `${topic} ${timestamp} ${key?.toBase64()} ${value?.toBase64()}`
}

/** Builds the trace of each step. */
export class TraceRecorder implements Tracer {
  /** By id. */
  readonly steps: StepTrace[] = []
  readonly outputs: Output[] = []
  readonly tasks = new Map<string, TracedTask>()
  /** Increases whenever a record is read or written. */
  progressCount = 0
  private currentStep: StepTrace
  private readonly plan: TopologyPlan
  private readonly createTopic: (topic: string) => void
  private readonly storeTracers = new Map<string, StoreTracer>()
  /**
   * The causes of the records that no source has read yet. They are matched by content, in order, because a header
   * with a trace id would be visible to the topology.
   */
  private readonly unreadRecords = new Map<string, (Span | StepTrace)[]>()

  constructor(plan: TopologyPlan, createTopic: (topic: string) => void) {
    this.plan = plan
    this.createTopic = createTopic
    this.currentStep = this.addStep({})
    this.currentStep.view.isProcessed = true
  }

  get hasUnreadRecords(): boolean {
    return this.unreadRecords.size > 0
  }

  get currentStepId(): number {
    return this.currentStep.view.id
  }

  addStep(view: Pick<StepTrace['view'], 'topic' | 'record' | 'durationMs' | 'rejection'>): StepTrace {
    const counts = { isProcessed: false, outputCount: 0, hasError: false, hasStoreWrite: false }
    const step = { view: { id: this.steps.length, ...view, ...counts }, children: [] }
    this.steps.push(step)
    return step
  }

  /** Makes `step` the cause of the punctuations that follow. */
  beginStep(step: StepTrace): void {
    this.currentStep = step
    step.view.isProcessed = true
  }

  expectRecord(record: RecordBytes, cause: Span | StepTrace): void {
    this.unreadRecords.getOrInsertComputed(getContentId(record), () => []).push(cause)
  }

  addTask(taskId: string, task: TracedTask): TaskTracer {
    this.tasks.set(taskId, task)
    const spansByRecord = new WeakMap<RawRecord, Span>()
    const recordSpans: { readonly span: Span; readonly streamTimeMs: number }[] = []
    let lastStepId = -1
    const createSpan = (header: Omit<SpanHeader, 'taskId'>, cause: Span | StepTrace): Span =>
      new Span({ ...header, taskId }, cause, this.addOutput)
    return {
      startRecord: (node, topic, raw, streamTimeMs) =>
        spansByRecord.getOrInsertComputed(raw, () => {
          const cause = this.takeCause({ ...raw, topic })
          if (!(cause instanceof Span)) this.beginStep(cause)
          const record = cause instanceof Span ? cause.header.record : cause.view.record
          const span = createSpan({ node, kind: 'source', topic, record }, cause).attach()
          recordSpans.push({ span, streamTimeMs })
          lastStepId = this.currentStepId
          return span
        }),
      startInit: (node) => createSpan({ node, kind: 'init' }, this.currentStep),
      startPunctuation: (node, timeMs, streamTimeMs) => {
        // Behind an asynchronous node, the task may have read later records than the one that triggers the punctuator.
        const trigger = recordSpans.findLast((candidate) => candidate.streamTimeMs <= streamTimeMs)?.span
        const cause = (lastStepId === this.currentStepId && trigger) || this.currentStep
        return createSpan({ node, kind: 'punctuation', timeMs }, cause)
      },
      wrapStore: (name, store, getSpan) => this.getStoreTracer(name, taskId).wrap(store, getSpan as () => Span),
      onSinkTopic: this.createTopic,
    }
  }

  /** Returns every span of a step, or with `output` only those that lead to it. */
  getTrace(step: StepTrace, output: Output | undefined): TraceView {
    const path = new Set<Span>()
    for (let span = output?.span; span; span = span.parent) path.add(span)
    const listChildren = ({ children }: Span | StepTrace, depth: number) => {
      const selected = output ? children.filter((span) => path.has(span)) : children
      const startsBranch = selected.length > 1
      return selected.map((span) => ({ span, startsBranch, depth: depth + Number(startsBranch) })).reverse()
    }
    const spans: SpanView[] = []
    const stack = listChildren(step, 0)
    while (stack.length > 0 && spans.length < MAX_SPANS) {
      const { span, depth, startsBranch } = stack.pop()!
      const { header, isRolledBack } = span
      const nextSpan = output && span.children.find((child) => path.has(child))
      const events = nextSpan?.header.kind === 'record' ? span.selectEvents(nextSpan) : span.events
      const omittedEventCount = events === span.events ? span.omittedEventCount : 0
      const hasForwarded = span.forwardCount > 0
      spans.push({ ...header, depth, startsBranch, events, omittedEventCount, hasForwarded, isRolledBack })
      for (const child of listChildren(span, depth)) stack.push(child)
    }
    return { step: step.view, output: output?.view, spans, isTruncated: stack.length > 0 }
  }

  /** Deserializes the key and value of an output. A field that its serde cannot read remains bytes. */
  decodeOutput({ topic, key, value, headers }: TracedOutput): { key: unknown; value: unknown } {
    const [keySerde, valueSerde] = findTopicSerdes(this.plan, topic)!
    const decode = (bytes: Uint8Array | null, isKey: boolean): unknown => {
      try {
        return bytes && (isKey ? keySerde : valueSerde).deserialize(Buffer.from(bytes), { topic, isKey, headers })
      } catch {
        return bytes
      }
    }
    return { key: decode(key, true), value: decode(value, false) }
  }

  private takeCause(record: RecordBytes): Span | StepTrace {
    this.progressCount++
    const contentId = getContentId(record)
    const causes = this.unreadRecords.get(contentId)
    if (causes?.length === 1) this.unreadRecords.delete(contentId)
    // A source can also read what no sink has written, such as a dead letter.
    return causes?.shift() ?? this.currentStep
  }

  private readonly addOutput = (span: Span, bytes: TracedOutput): TraceEvent => {
    this.progressCount++
    const { topic } = bytes
    const source = findTopicSource(this.plan, topic)
    if (source) this.expectRecord(bytes, span)
    if (source?.internal) return { kind: 'output', topic, outputId: undefined }
    const record: TracedRecord = formatRecord({ ...bytes, ...this.decodeOutput(bytes) })
    const view = { id: this.outputs.length + 1, topic, record, stepId: span.step.view.id }
    this.outputs.push({ view, bytes, span })
    span.step.view.outputCount++
    return { kind: 'output', topic, outputId: view.id }
  }

  private getStoreTracer(name: string, taskId: string): StoreTracer {
    const { subtopologies, globalStores } = this.plan
    const globalStore = globalStores.find(({ store }) => store.name === name)?.store
    const { description } =
      globalStore ?? subtopologies.flatMap(({ stores }) => stores).find((store) => store.name === name)!
    const id = globalStore ? name : `${taskId} ${name}`
    return this.storeTracers.getOrInsertComputed(id, () => new StoreTracer(name, description.kind))
  }
}
