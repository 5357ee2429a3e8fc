// The job of topology.ts in the DSL: the same topics, and the same results.
import type { Topology } from 'millrace'
import { StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { airportSerde, DAY_MS, type DelayTotals, dailyDelaySerde, flightSerde } from './model.ts'
import { getTopicNames } from './topology.ts'

const createEmptyTotals = (): DelayTotals => ({ flights: 0, totalDelayMinutes: 0, worstDelayMinutes: 0 })

function addDelay(totals: DelayTotals, delayMinutes: number): DelayTotals {
  return {
    flights: totals.flights + 1,
    totalDelayMinutes: totals.totalDelayMinutes + delayMinutes,
    worstDelayMinutes: totals.flights === 0 ? delayMinutes : Math.max(totals.worstDelayMinutes, delayMinutes),
  }
}

export function buildTopology(topicPrefix = ''): Topology {
  const topics = getTopicNames(topicPrefix)
  const builder = new StreamsBuilder()
  const airports = builder.globalTable(topics.airports, 'airports', Serdes.string, airportSerde)
  builder
    .stream(topics.flights, Serdes.string, flightSerde)
    // A record without a flight is a marker that finishes the last day. An aggregation would skip a null value.
    .mapValues((flight) => (flight ? [flight.delayMinutes] : []))
    .groupByKey()
    .windowedBy(TimeWindows.ofSizeWithNoGrace(DAY_MS), { emitOnClose: true })
    .aggregate('days', Serdes.json<DelayTotals>(), createEmptyTotals, (_, delays, totals) =>
      delays.reduce(addDelay, totals),
    )
    .filter((_, totals) => totals.flights > 0)
    .toStream()
    .leftJoin(
      airports,
      (day) => day.key,
      (totals, airport, { key: origin, start }) => ({
        origin,
        day: new Date(start).toISOString().slice(0, 10),
        airport: airport?.name ?? null,
        ...totals,
      }),
    )
    .selectKey((day) => day.key)
    .to(topics.dailyDelays, Serdes.string, dailyDelaySerde)
  return builder.build()
}

export const topology: Topology = buildTopology()
