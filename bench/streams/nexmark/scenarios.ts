import type { Scenario, ScenarioRecord } from '../scenario.ts'
import { BATCH_QUERIES } from './batch.ts'
import { NexmarkEvents, SIDE_INPUT_ROWS } from './events.ts'
import type { QueryName } from './queries.ts'

type InputName = 'persons' | 'auctions' | 'bids' | 'side'

interface QuerySpec {
  readonly inputs: readonly InputName[]
  /** Chosen so that Java runs long enough to warm up. Queries with the same count share their input. */
  readonly eventCount: number
  readonly isStateless?: boolean
}

const [SMALL, MEDIUM, LARGE, WITHOUT_BIDS] = [150_000, 400_000, 1_200_000, 2_000_000]

export const QUERY_SPECS: Readonly<Record<QueryName, QuerySpec>> = {
  q0: { inputs: ['bids'], eventCount: LARGE, isStateless: true },
  q1: { inputs: ['bids'], eventCount: LARGE, isStateless: true },
  q2: { inputs: ['bids'], eventCount: LARGE, isStateless: true },
  q3: { inputs: ['persons', 'auctions'], eventCount: WITHOUT_BIDS },
  q4: { inputs: ['auctions', 'bids'], eventCount: SMALL },
  q5: { inputs: ['bids'], eventCount: SMALL },
  q7: { inputs: ['bids'], eventCount: MEDIUM },
  q8: { inputs: ['persons', 'auctions'], eventCount: WITHOUT_BIDS },
  q9: { inputs: ['auctions', 'bids'], eventCount: SMALL },
  q11: { inputs: ['bids'], eventCount: SMALL },
  q13: { inputs: ['side', 'bids'], eventCount: MEDIUM },
  q17: { inputs: ['bids'], eventCount: MEDIUM },
  q18: { inputs: ['bids'], eventCount: MEDIUM },
  q19: { inputs: ['bids'], eventCount: SMALL },
  q20: { inputs: ['auctions', 'bids'], eventCount: SMALL },
}

export const QUERY_NAMES = Object.keys(QUERY_SPECS) as readonly QueryName[]

function serializeEvent(key: number, event: { dateTime: number }): ScenarioRecord {
  return { key: `${key}`, value: JSON.stringify(event), timestamp: event.dateTime }
}

/** Returns the input and the expected output of `query` on the first `eventCount` events. */
export function createNexmarkScenario(query: QueryName, eventCount: number, firstTimestamp: number): Scenario {
  const events = new NexmarkEvents(eventCount, firstTimestamp)
  const generators: Record<InputName, () => Iterable<ScenarioRecord>> = {
    persons: () => events.generatePersons().map((person) => serializeEvent(person.id, person)),
    auctions: () => events.generateAuctions().map((auction) => serializeEvent(auction.id, auction)),
    bids: () => events.generateBids().map((bid) => serializeEvent(bid.auction, bid)),
    side: () =>
      Array.from({ length: SIDE_INPUT_ROWS }, (_, row) => ({
        key: `${row}`,
        value: `${row}`,
        timestamp: firstTimestamp,
      })),
  }
  return {
    datasetName: `nexmark-${eventCount}`,
    compression: 'none',
    inputs: Object.fromEntries(QUERY_SPECS[query].inputs.map((name) => [name, generators[name]])),
    globalInput: 'side',
    computeExpectedOutput() {
      const { rows, updateCount } = BATCH_QUERIES[query](events)
      return {
        rows: Iterator.from(rows).map(([key, value]) => ({ key: `${key}`, value: JSON.stringify(value) })),
        updateCount,
      }
    },
  }
}
