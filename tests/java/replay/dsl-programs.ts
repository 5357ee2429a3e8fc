// The programs of generator/DslPrograms.java, in Millrace's DSL.
import { ContextualFixedKeyProcessor, type FixedKeyRecord, type Serde, type Topology, type Windowed } from 'millrace'
import {
  CalendarWindows,
  type HeadersOptions,
  JoinWindows,
  type KGroupedStream,
  type KStream,
  type KTable,
  SessionWindows,
  SlidingWindows,
  StreamsBuilder,
  TimeWindows,
  type Windows,
} from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'

/** The parameters of a program. */
export type Params = Record<string, any>

type Text = string | null
type AnyStream = KStream<any, any, any>

/** Separates key, start and end in the output key of a windowed program. */
export const WINDOW_SEPARATOR = '@'

/** Placeholder for a null value that Java aggregates. It formats like Java's null, and `getHead` maps it to null. */
const NULL_TEXT = 'null'
const TEXT = Serdes.string

/** The first character, or null for a value that is null, empty or starts with "n". */
export const getHead = (value: Text): Text =>
  value === null || value === '' || value.startsWith('n') ? null : value[0]!

const isX = (value: Text): boolean => value?.startsWith('x') === true
const initializeAggregate = (): string => '0'
const appendAddition = (total: string, value: string): string => `${total}+${value}`
const appendSubtraction = (total: string, value: string): string => `${total}-${value}`
const add = (_: unknown, value: string, total: string): string => appendAddition(total, value)
const merge = (_: unknown, first: string, second: string): string => `(${first}&${second})`
const joinValues = (left: Text, right: Text): string => `${left}|${right}`
const toText = (value: unknown): Text => (value === null ? null : String(value))

/** Java's `reduce` where the first value may be null, which stores nothing. */
const reduceFromNull = (_: unknown, value: string, total: Text): Text =>
  total === null ? (value === NULL_TEXT ? null : value) : appendAddition(total, value)

const CHAIN_OPS: Record<string, (stream: AnyStream) => AnyStream> = {
  filter: (stream) => stream.filter((_, value) => !isX(value)),
  filterNot: (stream) => stream.filterNot((key) => key === 'b'),
  map: (stream) => stream.map((key, value) => [value, key]),
  mapValues: (stream) => stream.mapValues<Text>((value) => `${value}!`),
  selectKey: (stream) => stream.selectKey((_, value) => getHead(value)),
  flatMap: (stream) =>
    stream.flatMap<Text, Text>((key, value, emit) => {
      if (value !== null) emit(key, value)
      return value === null ? [] : [[getHead(value), key]]
    }),
  flatMapValues: (stream) => stream.flatMapValues<Text>((value) => (isX(value) ? [] : [`${value}1`, `${value}2`])),
}

/** One method for each program, named as in the recorded cases. */
class Programs {
  readonly builder = new StreamsBuilder()
  readonly #params: Params
  readonly #headers: HeadersOptions

  constructor(params: Params) {
    this.#params = params
    this.#headers = { headersMerger: params.headersMerger }
  }

  chain(): AnyStream {
    return this.#ops().reduce((stream: AnyStream, op) => CHAIN_OPS[op]!(stream), this.#stream('in'))
  }

  branch(): AnyStream {
    const split = this.#stream('left')
      .merge(this.#stream('right'))
      .split()
      .branch('1', (_, value) => isX(value))
      .branch('2', (key) => key === 'a')
    const branches = this.#params.default ? split.defaultBranch('3') : split.noDefaultBranch()
    return Object.entries(branches)
      .map(([name, branch]) => branch.mapValues<Text>((value) => `${name}:${value}`))
      .reduce((merged, branch) => merged.merge(branch))
  }

  aggregate(): AnyStream {
    const group = this.#grouped(false)
    const { op } = this.#params
    if (op === 'count') return toTextStream(group.count('agg'))
    return toTextStream(
      op === 'reduce'
        ? group.reduce('agg', TEXT, appendAddition)
        : group.aggregate('agg', TEXT, initializeAggregate, add),
    )
  }

  groupBy(): AnyStream {
    return this.aggregate()
  }

  tumbling(): AnyStream {
    return this.#timeWindowed(this.#timeWindows(), this.#params.nullValues === true)
  }

  hopping(): AnyStream {
    return this.tumbling()
  }

  offsetWindows(): AnyStream {
    const windows = this.#timeWindows().withOffset(this.#params.offset)
    // The same windows as a custom definition, which bypasses the fast path.
    const customWindows = { ...windows, windowsFor: (timeMs: number) => windows.windowsFor(timeMs) }
    return this.#timeWindowed(this.#params.own ? customWindows : windows, false)
  }

  calendar(): AnyStream {
    const { unit, zone: timeZone, grace: graceMs } = this.#params
    return this.#timeWindowed(CalendarWindows[unit as 'days']({ timeZone, graceMs }), false)
  }

  sharedSource(): AnyStream {
    return this.#stream('in')
      .mapValues<Text>((value) => `1:${value}`)
      .merge(this.#stream('in').filter((_, value) => isX(value)))
  }

  tableToStream(): AnyStream {
    return this.#table('in').toStream((_, value) => getHead(value))
  }

  tableProcess(): AnyStream {
    class Numbering extends ContextualFixedKeyProcessor<string, Text, Text> {
      #count = 0

      process(record: FixedKeyRecord<string, Text>): void {
        this.#count++
        this.context.forward(record.withValue(getHead(record.value) === null ? null : `${record.value}#${this.#count}`))
      }
    }
    return toTextStream(this.#table('in').processValues('numbered', TEXT, () => new Numbering()))
  }

  sliding(): AnyStream {
    return this.#timeWindowed(SlidingWindows.ofTimeDifferenceAndGrace(this.#params.size, this.#params.grace), false)
  }

  session(): AnyStream {
    const { op, emit, nullValues = false } = this.#params
    const group = this.#grouped(nullValues).windowedBy(this.#sessionWindows(), { emitOnClose: emit === 'close' })
    if (op === 'count') return this.#windowed(group.count('agg'), Serdes.long)
    if (op === 'aggregate') return this.#windowed(group.aggregate('agg', TEXT, initializeAggregate, add, merge), TEXT)
    if (!nullValues) return this.#windowed(group.reduce('agg', TEXT, appendAddition), TEXT)
    const mergeFromNull = (key: string, first: Text, second: string): Text => reduceFromNull(key, second, first)
    return this.#windowed(
      group.aggregate('agg', TEXT, () => null as never, reduceFromNull, mergeFromNull),
      TEXT,
    )
  }

  timeLimit(): AnyStream {
    const { limit: timeLimitMs, maxRecords } = this.#params
    return toTextStream(this.#table('in').suppress('hold', TEXT, { until: 'timeLimit', timeLimitMs, maxRecords }))
  }

  cogroup(): AnyStream {
    const { window, nullValues } = this.#params
    const group = (topic: string): KGroupedStream<string, string> =>
      this.#stream(topic, nullValues && window !== 'none').groupByKey(this.#headers)
    const cogrouped = group('left')
      .cogroup<string>((_, value, total) => `${total}+L${value}`)
      .cogroup(group('right'), (_, value, total) => `${total}+R${value}`)
    if (window === 'none') return toTextStream(cogrouped.aggregate('agg', TEXT, initializeAggregate))
    return this.#windowed(
      window === 'tumbling'
        ? cogrouped.windowedBy(this.#timeWindows()).aggregate('agg', TEXT, initializeAggregate)
        : cogrouped.windowedBy(this.#sessionWindows()).aggregate('agg', TEXT, initializeAggregate, merge),
      TEXT,
    )
  }

  table(): AnyStream {
    const { source, materialized } = this.#params
    let table = source === 'toTable' ? this.#stream('in').toTable('in-store', TEXT) : this.#table('in')
    for (const [index, op] of this.#ops().entries()) {
      table =
        op === 'filter'
          ? table.filter((_, value) => !isX(value))
          : table.mapValues((value) => (getHead(value) === null ? null : `${value}!`))
      if (materialized) table = table.materialize(`step-${index}`, TEXT)
    }
    return toTextStream(table)
  }

  tableGroupBy(): AnyStream {
    const options = { name: 'regroup', ...this.#headers }
    const groups = this.#table('in').groupBy((_, value) => [getHead(value), value], TEXT, TEXT, options)
    const { op } = this.#params
    if (op === 'count') return toTextStream(groups.count('agg'))
    if (op === 'reduce') return toTextStream(groups.reduce('agg', TEXT, appendAddition, appendSubtraction))
    return toTextStream(
      groups.aggregate('agg', TEXT, initializeAggregate, add, (_, value, total) => appendSubtraction(total, value)),
    )
  }

  streamTableJoin(): AnyStream {
    const { type, grace: graceMs } = this.#params
    const [left, right] = [this.#stream('left'), this.#table('right')]
    const buffer = graceMs === undefined ? undefined : { name: 'join', graceMs, valueSerde: TEXT }
    const options = { buffer, ...this.#headers }
    return type === 'inner' ? left.join(right, joinValues, options) : left.leftJoin(right, joinValues, options)
  }

  globalJoin(): AnyStream {
    const [left, right] = [this.#stream('left'), this.builder.globalTable('right', 'right-store', TEXT, TEXT)]
    const lookUp = (_: Text, value: string): Text => getHead(value)
    return this.#params.type === 'inner'
      ? left.join(right, lookUp, joinValues, this.#headers)
      : left.leftJoin(right, lookUp, joinValues, this.#headers)
  }

  streamStreamJoin(): AnyStream {
    const { type, before, after, grace } = this.#params
    const [left, right] = [this.#stream('left'), this.#stream('right')]
    const windows = JoinWindows.ofTimeDifferenceAndGrace(0, grace).before(before).after(after)
    const options = { name: 'join', leftSerde: TEXT, rightSerde: TEXT, ...this.#headers }
    if (type === 'inner') return left.join(right, joinValues, windows, options)
    return type === 'left'
      ? left.leftJoin(right, joinValues, windows, options)
      : left.outerJoin(right, joinValues, windows, options)
  }

  tableTableJoin(): AnyStream {
    const { type } = this.#params
    const [left, right] = [this.#table('left'), this.#table('right')]
    const options = { name: 'joined', valueSerde: TEXT, ...this.#headers }
    if (type === 'inner') return toTextStream(left.join(right, joinValues, options))
    return toTextStream(
      type === 'left' ? left.leftJoin(right, joinValues, options) : left.outerJoin(right, joinValues, options),
    )
  }

  foreignKeyJoin(): AnyStream {
    const [left, right] = [this.#table('left'), this.#table('right')]
    const options = { name: 'join', storeName: 'joined', valueSerde: TEXT, rightSerde: TEXT, ...this.#headers }
    const isInner = this.#params.type === 'inner'
    return toTextStream(
      isInner ? left.join(right, getHead, joinValues, options) : left.leftJoin(right, getHead, joinValues, options),
    )
  }

  #ops(): string[] {
    const { ops } = this.#params
    return Array.isArray(ops) ? ops : String(ops).split(',').filter(Boolean)
  }

  /** Rule `windows-skip-null-values`: Java's time and session windows aggregate null, so it gets a placeholder. */
  #stream(topic: string, replaceNulls = false): KStream<Text, Text> {
    const stream = this.builder.stream(topic, TEXT, TEXT)
    return replaceNulls ? stream.mapValues<Text>((value) => value ?? NULL_TEXT) : stream
  }

  #table(topic: string): KTable<string, string> {
    return this.builder.table(topic, `${topic}-store`, TEXT, TEXT, { historyRetentionMs: this.#params.history })
  }

  #grouped(replaceNulls: boolean): KGroupedStream<string, string> {
    const stream = this.#stream('in', replaceNulls)
    const { via } = this.#params
    if (via === 'groupBy')
      return stream.groupBy((_, value) => getHead(value), TEXT, TEXT, { name: 'regroup', ...this.#headers })
    if (via !== 'repartition') return stream.groupByKey(this.#headers)
    return stream
      .selectKey((_, value) => getHead(value))
      .repartition('moved', TEXT, TEXT)
      .groupByKey(this.#headers)
  }

  #timeWindows(): TimeWindows {
    const { size, grace, advance = size } = this.#params
    return TimeWindows.ofSizeAndGrace(size, grace).advanceBy(advance)
  }

  #sessionWindows(): SessionWindows {
    return SessionWindows.ofInactivityGapAndGrace(this.#params.gap, this.#params.grace)
  }

  #timeWindowed(windows: Windows | SlidingWindows, replaceNulls: boolean): AnyStream {
    const { op, emit } = this.#params
    const group = this.#grouped(replaceNulls).windowedBy(windows, { emitOnClose: emit === 'close' })
    if (op === 'count') return this.#windowed(group.count('agg'), Serdes.long)
    if (op === 'aggregate') return this.#windowed(group.aggregate('agg', TEXT, initializeAggregate, add), TEXT)
    if (!replaceNulls) return this.#windowed(group.reduce('agg', TEXT, appendAddition), TEXT)
    return this.#windowed(
      group.aggregate('agg', TEXT, () => null as never, reduceFromNull),
      TEXT,
    )
  }

  #windowed<V>(table: KTable<Windowed<string>, V>, serde: Serde<V>): AnyStream {
    const result = this.#params.emit === 'suppress' ? table.suppress('hold', serde, { until: 'windowCloses' }) : table
    return result
      .toStream()
      .map(({ key, start, end }, value) => [[key, start, end].join(WINDOW_SEPARATOR), toText(value)])
  }
}

function toTextStream<V>(table: KTable<string, V>): AnyStream {
  return table.toStream().mapValues(toText)
}

/** The topics that a program reads. */
export function getInputTopics(program: string): string[] {
  return program.endsWith('Join') || program === 'branch' || program === 'cogroup' ? ['left', 'right'] : ['in']
}

/** Builds a program, which writes to `out`. Besides Java's parameters it takes `nullValues` and `headersMerger`. */
export function buildProgram(program: string, params: Params): Topology {
  const programs = new Programs(params)
  const method = (programs as unknown as Record<string, unknown>)[program]
  if (typeof method !== 'function') throw new Error(`Unknown program ${program}.`)
  const result: AnyStream = method.call(programs)
  result.to('out', TEXT, TEXT)
  return programs.builder.build()
}
