import { type ProcessorContext, PunctuationType, StreamRecord, type Topology, type Windowed } from 'millrace'
import { CalendarWindows, JoinWindows, SessionWindows, SlidingWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import type { RunHooks } from '../graph/step.ts'
import { getResultsTopic, type Step, TIME_ZONE, type WindowSpec } from './plan.ts'
import { buildBatchedCall, buildRollback } from './remote-calls.ts'
import {
  addValues,
  applyRow,
  combineRanked,
  formatWindow,
  getDeduplicationId,
  getForeignKey,
  getRankingGroup,
  getScore,
  getSharedId,
  isAccepted,
  joinValues,
  reduceToId,
  rotateKey,
  selectRowKey,
  subtractValues,
  type Value,
  ZERO,
} from './values.ts'

/** The effects that a run supplies to the topology. */
export interface TopologyHooks
  extends Pick<RunHooks, 'remoteCall' | 'throwIfFailureInjected' | 'isStuck' | 'wrapStore'> {
  sleep(durationMs: number): Promise<void>
}

type StepOf<Operator> = Extract<Step, { operator: Operator }>
type ValueRecord = StreamRecord<string, Value>

const json = Serdes.json<Value>()
const SERDES = [Serdes.string, json] as const

const selectKeyByValue = (key: string, value: Value): string => rotateKey(key, value.checksum)
const addToTotal = (_: string, value: Value, total: Value): Value => addValues(total, value)
const isNonEmpty = (_: string, total: Value): boolean => total.count > 0

function createWindows(windows: WindowSpec, graceMs: number): unknown {
  switch (windows.type) {
    case 'calendar':
      return CalendarWindows.days({ timeZone: TIME_ZONE.name, graceMs })
    case 'sliding':
      return SlidingWindows.ofTimeDifferenceAndGrace(windows.sizeMs, graceMs)
    case 'session':
      return SessionWindows.ofInactivityGapAndGrace(windows.gapMs, graceMs)
    case 'custom': {
      const { sizeMs, advanceMs, offsetMs } = windows
      const windowsFor = (timestamp: number): unknown[] => {
        const start = timestamp - ((timestamp - offsetMs) % advanceMs)
        return timestamp < start + sizeMs ? [{ start, end: start + sizeMs }] : []
      }
      return { sizeMs, graceMs, windowsFor }
    }
    default:
      return TimeWindows.ofSizeAndGrace(windows.sizeMs, graceMs)
        .advanceBy(windows.advanceMs)
        .withOffset(windows.offsetMs)
  }
}

/** For half of the steps, writes the late records to the results topic. The model has none, so each is a difference. */
function createLateRecordsOption(step: Step): object {
  return step.inMemory ? { lateRecords: (late: any) => late.to(getResultsTopic(step), ...SERDES) } : {}
}

function buildAggregation(step: StepOf<'aggregate' | 'windows'>, first: any, second: any): any {
  const { name, grouping, inMemory } = step
  let grouped = grouping === 'groupBy' ? first.groupBy(selectKeyByValue, ...SERDES) : first.groupByKey()
  if (grouping === 'cogroup') grouped = grouped.cogroup(addToTotal).cogroup(second.groupByKey(), addToTotal)
  const callbacks: unknown[] = grouping === 'cogroup' ? [] : [addToTotal]
  if (step.operator === 'aggregate')
    return grouped.aggregate(name, json, () => ZERO, ...callbacks, { inMemory }).filter(isNonEmpty)

  if (step.windows.type === 'session') callbacks.push(addToTotal)
  const table = grouped
    .windowedBy(createWindows(step.windows, step.graceMs), {
      emitOnClose: step.emit === 'emitOnClose',
      ...createLateRecordsOption(step),
    })
    .aggregate(name, json, () => ZERO, ...callbacks, { inMemory })
  return step.emit === 'windowCloses' ? table.suppress(`${name}-final`, json, { until: 'windowCloses' }) : table
}

function buildWindowStore(
  { name, rangeMs, graceMs, inMemory }: StepOf<'window store'>,
  stream: any,
  hooks: TopologyHooks,
): any {
  const createStore = inMemory ? Stores.inMemoryWindowStore : Stores.persistentWindowStore
  const store = Stores.windowStoreBuilder(createStore(name, rangeMs + graceMs + 1, 1, true), ...SERDES)
  const createProcessor = (): unknown => {
    let context: ProcessorContext
    return {
      init(processorContext: ProcessorContext): void {
        context = processorContext
      },
      process(record: ValueRecord): void {
        const { key, value, timestamp } = record
        const windowStore = context.getStateStore(store)
        const partners = [...windowStore.fetch(key, timestamp - rangeMs, timestamp + rangeMs)]
        windowStore.put(key, value, timestamp)
        context.forward(record)
        for (const partner of partners) {
          context.forward(new StreamRecord(key, addValues(value, partner.value), Math.max(timestamp, partner.key)))
        }
      },
    }
  }
  return stream.processValues(createProcessor, hooks.wrapStore(store))
}

function buildTimers({ name, delayMs, graceMs, inMemory }: StepOf<'timers'>, stream: any, hooks: TopologyHooks): any {
  const createTimerStore = inMemory ? Stores.inMemoryTimerStore : Stores.persistentTimerStore
  const timers = Stores.timerStoreBuilder(createTimerStore(`${name}-timers`), Serdes.string)
  const history = Stores.keyValueStoreBuilder(
    Stores.persistentKeyValueStore(name),
    Serdes.string,
    Serdes.json<[timestamp: number, value: Value][]>(),
  )
  const fireTimers = (context: ProcessorContext, nowMs: number): void => {
    for (const { key: timerKey, dueMs } of context.getStateStore(timers).fire(nowMs - graceMs - 1)) {
      const key = timerKey.split('@')[0]!
      const entries = context
        .getStateStore(history)
        .get(key)!
        .filter(([timestamp]) => timestamp >= dueMs - delayMs && timestamp <= dueMs)
      context.forward(new StreamRecord(key, entries.map(([, value]) => value).reduce(addValues, ZERO), dueMs))
    }
  }
  const createProcessor = (): unknown => {
    let context: ProcessorContext
    return {
      init(processorContext: ProcessorContext): void {
        context = processorContext
        context.schedule(1, PunctuationType.SLOWEST_INPUT_TIME, (nowMs) => fireTimers(context, nowMs))
      },
      process({ key, value, timestamp }: ValueRecord): void {
        const store = context.getStateStore(history)
        store.put(key, [...(store.get(key) ?? []), [timestamp, value]])
        context.getStateStore(timers).set(`${key}@${timestamp}`, timestamp + delayMs)
      },
    }
  }
  return stream.process(createProcessor, hooks.wrapStore(timers), hooks.wrapStore(history))
}

function buildStep(builder: StreamsBuilder, step: Step, hooks: TopologyHooks, [first, second]: any[]): any {
  const { name, inMemory } = step
  switch (step.operator) {
    case 'stream':
      return builder.stream(name, ...SERDES)
    case 'table':
      if (step.viaStream) return builder.stream(name, ...SERDES)
      return builder.table(name, name, ...SERDES, { historyRetentionMs: step.historyMs, inMemory })
    case 'global table':
      return builder.globalTable(name, name, ...SERDES, { inMemory })
    case 'toTable':
      return first.toTable(name, json, { historyRetentionMs: step.historyMs, inMemory })
    case 'filter':
      return first.filter((_: string, value: Value) => isAccepted(value))
    case 'merge':
      return first.merge(second)
    case 'slow call': {
      const call = async (value: Value | null, key: string): Promise<Value | null> => {
        await (key === step.slowKey ? hooks.sleep(step.delayMs) : hooks.remoteCall?.())
        return value
      }
      return first.mapValuesAsync(call, { limit: step.limit })
    }
    case 'batched call':
      return buildBatchedCall(step, first, hooks)
    case 'rollback':
      return buildRollback(step, first, hooks)
    case 'failing call':
      return first.peek((key: string) => {
        hooks.throwIfFailureInjected()
        if (key === step.failingKey && hooks.isStuck()) throw new Error(`An injected failure for key ${key}`)
      })
    case 'repartition': {
      const selector = step.rekey === 'byValue' ? selectKeyByValue : (key: string): string => rotateKey(key, 1)
      const stream = step.rekey === 'none' ? first : first.selectKey(selector)
      return stream.repartition(name, ...SERDES, { partitionCount: step.partitions })
    }
    case 'aggregate':
    case 'windows':
      return buildAggregation(step, first, second)
    case 'deduplicate': {
      const { periodMs, graceMs } = step
      const options = { id: getDeduplicationId, periodMs, graceMs, inMemory, ...createLateRecordsOption(step) }
      if (step.perKey) return first.deduplicate(name, json, { ...options, perKey: true }).mapValues(reduceToId)
      return first
        .deduplicate(name, json, { ...options, id: getSharedId })
        .map((key: string, value: Value) => [getSharedId(value, key), reduceToId(value)])
        .repartition(`${name}-results`, ...SERDES)
    }
    case 'topN': {
      const grouping = step.isGrouped && { groupBy: getRankingGroup, groupSerde: Serdes.string }
      return first
        .topN(name, json, { limit: step.limit, score: getScore, inMemory, ...grouping })
        .mapValues(combineRanked)
    }
    case 'tableBy key':
    case 'tableBy value': {
      const selectKey = step.operator === 'tableBy value' ? selectRowKey : (_: Value, key: string) => rotateKey(key, 1)
      return builder.tableBy(step.parents[0]!.name, name, ...SERDES, selectKey, Serdes.string, { inMemory })
    }
    case 'window results':
      return first
        .toStream(({ key }: Windowed<string>) => key)
        .repartition(name, ...SERDES, { partitionCount: step.partitions })
    case 'suppress':
      return first.suppress(name, json, { until: 'timeLimit', timeLimitMs: step.timeLimitMs, inMemory })
    case 'table aggregate':
      return first
        .groupBy((_: string, row: Value) => [getForeignKey(row), row], ...SERDES)
        .aggregate(
          name,
          json,
          () => ZERO,
          addToTotal,
          (_: string, row: Value, total: Value) => subtractValues(total, row),
          { inMemory },
        )
        .filter(isNonEmpty)
    case 'stream join': {
      const windows = JoinWindows.ofTimeDifferenceAndGrace(step.afterMs, step.graceMs).before(step.beforeMs)
      return first[step.type](second, joinValues, windows, { name, leftSerde: json, rightSerde: json, inMemory })
    }
    case 'global join':
      return first.leftJoin(second, (_: string, value: Value) => getForeignKey(value), applyRow)
    case 'versioned table join': {
      const buffer = step.bufferMs === undefined ? undefined : { name, graceMs: step.bufferMs, valueSerde: json }
      return first[step.type](second, applyRow, { buffer })
    }
    case 'plain table join':
      return first[step.type](second, (value: Value, row: Value | null) => ({ ...value, row: row?.checksum ?? null }))
    case 'table join':
      return first[step.type](second, joinValues, { name, valueSerde: json, inMemory })
    case 'foreign-key join':
      return first[step.type](second, getForeignKey, joinValues, { name, valueSerde: json, rightSerde: json, inMemory })
    case 'window store':
      return buildWindowStore(step, first, hooks)
    case 'timers':
      return buildTimers(step, first, hooks)
  }
}

function formatKey(key: string | Windowed<string>): string {
  return typeof key === 'string' ? key : formatWindow(key.key, key.start, key.end)
}

/** Builds the topology of `steps`, in which every stateful step also writes its results to a topic. */
export function buildTopology(steps: readonly Step[], hooks: TopologyHooks): Topology {
  const builder = new StreamsBuilder()
  const flows = new Map<Step, any>()
  for (const step of steps) {
    const flow = buildStep(
      builder,
      step,
      hooks,
      step.parents.map((parent) => flows.get(parent)),
    )
    flows.set(step, flow)
    const topic = getResultsTopic(step)
    if (topic) (flow.toStream?.() ?? flow).selectKey(formatKey).to(topic, ...SERDES)
  }
  return builder.build()
}
