// Delay per airport and day: a window store adds flights up, and a punctuator emits each day once it is over.
import {
  ContextualProcessor,
  type KeyValueStore,
  type ProcessingContext,
  type Processor,
  type ProcessorContext,
  PunctuationType,
  StreamRecord,
  Topology,
  type WindowStore,
} from 'millrace'
import { Serdes } from 'millrace/serdes'
import { Stores } from 'millrace/stores'
import {
  type Airport,
  airportSerde,
  DAY_MS,
  type DailyDelay,
  type DelayTotals,
  dailyDelaySerde,
  type Flight,
  flightSerde,
} from './model.ts'

const airports = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore('airports'), Serdes.string, airportSerde)

// A day is deleted when it is emitted, so the retention only has to exceed the longest gap between flights.
const openDays = Stores.windowStoreBuilder(
  Stores.persistentWindowStore('open-days', 365 * DAY_MS, DAY_MS, false),
  Serdes.string,
  Serdes.json<DelayTotals>(),
  // Kafka's retention uses record timestamps, and would delete the state of these old flights within minutes.
).withLoggingEnabled({ 'retention.ms': '-1' })

const getStartOfDay = (timeMs: number): number => timeMs - (timeMs % DAY_MS)

class SaveAirport implements Processor<string, Airport | null> {
  private airports!: KeyValueStore<string, Airport>

  init(context: ProcessingContext): void {
    this.airports = context.getStateStore(airports)
  }

  process(record: StreamRecord<string, Airport | null>): void {
    this.airports.put(record.key, record.value)
  }
}

class SumByDay extends ContextualProcessor<string, Flight | null, string, DelayTotals> {
  private openDays!: WindowStore<string, DelayTotals>

  override init(context: ProcessorContext<string, DelayTotals>): void {
    super.init(context)
    this.openDays = context.getStateStore(openDays)
    context.schedule(DAY_MS, PunctuationType.STREAM_TIME, (nowMs) => this.emitFinishedDays(nowMs))
  }

  process({ key: origin, value: flight, timestamp }: StreamRecord<string, Flight | null>): void {
    // A record without a flight is a marker: it only advances stream time, so that the last day is emitted.
    if (flight === null) return
    const dayMs = getStartOfDay(timestamp)
    if (dayMs < getStartOfDay(this.context.currentStreamTimeMs())) {
      this.context.recordDropped('its day is finished')
      return
    }
    const previous = this.openDays.fetch(origin, dayMs)
    const totals = {
      flights: (previous?.flights ?? 0) + 1,
      totalDelayMinutes: (previous?.totalDelayMinutes ?? 0) + flight.delayMinutes,
      worstDelayMinutes: Math.max(previous?.worstDelayMinutes ?? flight.delayMinutes, flight.delayMinutes),
    }
    this.openDays.put(origin, totals, dayMs)
  }

  private emitFinishedDays(nowMs: number): void {
    for (const { key: windowed, value: totals } of this.openDays.fetchAll(0, getStartOfDay(nowMs) - 1)) {
      this.context.forward(new StreamRecord(windowed.key, totals, windowed.start))
      this.openDays.put(windowed.key, null, windowed.start)
    }
  }
}

class NameAirport extends ContextualProcessor<string, DelayTotals, string, DailyDelay> {
  process(record: StreamRecord<string, DelayTotals>): void {
    const origin = record.key
    const day = new Date(record.timestamp).toISOString().slice(0, 10)
    const airport = this.context.getStateStore(airports).get(origin)?.name ?? null
    this.context.forward(record.withValue({ origin, day, airport, ...record.value }))
  }
}

/** The example's topics. The prefix keeps runs on a shared cluster apart. */
export function getTopicNames(prefix = ''): { airports: string; flights: string; dailyDelays: string } {
  return { airports: `${prefix}airports`, flights: `${prefix}flights`, dailyDelays: `${prefix}daily-delays` }
}

export function buildTopology(topicPrefix = ''): Topology {
  const topics = getTopicNames(topicPrefix)
  return new Topology()
    .addSource({
      name: 'read-flights',
      topics: [topics.flights],
      keyDeserializer: Serdes.string,
      valueDeserializer: flightSerde,
      dropNulls: 'keys',
    })
    .addProcessor({ name: 'sum-by-day', supplier: () => new SumByDay(), parents: ['read-flights'], stores: [openDays] })
    .addProcessor('name-airport', () => new NameAirport(), 'sum-by-day')
    .addSink({
      name: 'write-days',
      topic: topics.dailyDelays,
      parents: ['name-airport'],
      keySerializer: Serdes.string,
      valueSerializer: dailyDelaySerde,
    })
    .addGlobalStore({
      store: airports,
      topic: topics.airports,
      sourceName: 'read-airports',
      processorName: 'save-airport',
      supplier: () => new SaveAirport(),
      keyDeserializer: Serdes.string,
      valueDeserializer: airportSerde,
    })
}

export const topology: Topology = buildTopology()
