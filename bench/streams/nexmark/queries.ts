// The Nexmark queries in Millrace. bench/java/NexmarkQueries.java has the same operators.
import type { Topology } from 'millrace'
import { type GlobalKTable, JoinWindows, type KStream, SessionWindows, StreamsBuilder, TimeWindows } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { type Auction, type Bid, type Person, SIDE_INPUT_ROWS } from './events.ts'

const { string, json } = Serdes
const WINDOW_MS = 10_000
const HOP_MS = 2000
const DAY_MS = 86_400_000
const TOP_BID_COUNT = 10
const SOURCE_OPTIONS = { dropNulls: 'both' } as const
const JOIN_WINDOWS = JoinWindows.ofTimeDifferenceAndGrace(WINDOW_MS, 0)

interface AuctionBid {
  readonly auction: Auction
  readonly bid: Bid
}

interface HotItems {
  readonly auctions: readonly number[]
  readonly count: number
}

interface BidStatistics {
  totalBids: number
  rank1Bids: number
  rank2Bids: number
  rank3Bids: number
  minPrice: number
  maxPrice: number
  sumPrice: number
}

/** The input topics. Persons and auctions are keyed by their id, and bids by their auction's. */
class Sources {
  private readonly builder: StreamsBuilder
  private readonly topicPrefix: string

  constructor(builder: StreamsBuilder, topicPrefix: string) {
    this.builder = builder
    this.topicPrefix = topicPrefix
  }

  readPersons(): KStream<string, Person> {
    return this.builder.stream(`${this.topicPrefix}-persons`, string, json<Person>(), SOURCE_OPTIONS)
  }

  readAuctions(): KStream<string, Auction> {
    return this.builder.stream(`${this.topicPrefix}-auctions`, string, json<Auction>(), SOURCE_OPTIONS)
  }

  readBids(): KStream<string, Bid> {
    return this.builder.stream(`${this.topicPrefix}-bids`, string, json<Bid>(), SOURCE_OPTIONS)
  }

  readSideInput(): GlobalKTable<string, string> {
    return this.builder.globalTable(`${this.topicPrefix}-side`, 'side', string, string)
  }
}

function joinBids(auctions: KStream<string, Auction>, bids: KStream<string, Bid>): KStream<string, AuctionBid> {
  const options = { name: 'auction-bids', leftSerde: json<Auction>(), rightSerde: json<Bid>() }
  return auctions.join(bids, (auction, bid) => ({ auction, bid }), JOIN_WINDOWS, options)
}

function readValidBids(sources: Sources): KStream<string, AuctionBid> {
  return joinBids(sources.readAuctions(), sources.readBids()).filter(
    (_, { auction, bid }) => bid.dateTime >= auction.dateTime && bid.dateTime <= auction.expires,
  )
}

function selectHighestBid(one: Bid, other: Bid): Bid {
  return (other.price - one.price || one.dateTime - other.dateTime || one.auction - other.auction) > 0 ? other : one
}

function mergeHotItems(one: HotItems, other: HotItems): HotItems {
  if (one.count !== other.count) return one.count > other.count ? one : other
  return { auctions: [...one.auctions, ...other.auctions].sort((a, b) => a - b), count: one.count }
}

function createStatistics(): BidStatistics {
  return { totalBids: 0, rank1Bids: 0, rank2Bids: 0, rank3Bids: 0, minPrice: 0, maxPrice: 0, sumPrice: 0 }
}

function addToStatistics(_: string, { price }: Bid, total: BidStatistics): BidStatistics {
  if (price < 10_000) total.rank1Bids++
  else if (price < 1_000_000) total.rank2Bids++
  else total.rank3Bids++
  total.minPrice = total.totalBids++ === 0 ? price : Math.min(total.minPrice, price)
  total.maxPrice = Math.max(total.maxPrice, price)
  total.sumPrice += price
  return total
}

const getWindowStart = (timestamp: number): number => timestamp - (timestamp % WINDOW_MS)

const QUERIES = {
  /** Pass through. */
  q0: (sources) =>
    sources
      .readBids()
      .mapValues(({ auction, bidder, price, dateTime, extra }) => ({ auction, bidder, price, dateTime, extra })),

  /** Currency conversion. */
  q1: (sources) =>
    sources.readBids().mapValues(({ auction, bidder, price, dateTime, extra }) => {
      return { auction, bidder, price: Math.round(price * 0.908), dateTime, extra }
    }),

  /** Selection. */
  q2: (sources) =>
    sources
      .readBids()
      .filter((_, bid) => bid.auction % 123 === 0)
      .mapValues(({ auction, price }) => ({ auction, price })),

  /** Local item suggestion. */
  q3: (sources) => {
    const sellers = sources
      .readPersons()
      .filter((_, { state }) => state === 'OR' || state === 'ID' || state === 'CA')
      .toTable('sellers', json<Person>())
    return sources
      .readAuctions()
      .filter((_, auction) => auction.category === 10)
      .toTable('auctions', json<Auction>())
      .join(
        sellers,
        (auction) => `${auction.seller}`,
        ({ id }, { name, city, state }) => ({ name, city, state, id }),
        { name: 'suggestions', valueSerde: json(), rightSerde: json<Person>() },
      )
      .toStream()
  },

  /** Average winning price for a category. */
  q4: (sources) =>
    readValidBids(sources)
      .mapValues(({ auction, bid }) => ({ category: auction.category, price: bid.price }))
      .groupByKey()
      .reduce('winning-prices', json(), (highest, next) => (next.price > highest.price ? next : highest))
      .groupBy((_, { category, price }) => [`${category}`, price], string, Serdes.long)
      .aggregate(
        'category-totals',
        json<{ sum: number; count: number }>(),
        () => ({ sum: 0, count: 0 }),
        (_, price, { sum, count }) => ({ sum: sum + price, count: count + 1 }),
        (_, price, { sum, count }) => ({ sum: sum - price, count: count - 1 }),
      )
      .mapValues(({ sum, count }) => Math.floor(sum / Math.max(count, 1)))
      .toStream(),

  /** Hot items. */
  q5: (sources) =>
    sources
      .readBids()
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW_MS).advanceBy(HOP_MS), { emitOnClose: true })
      .count('bid-counts')
      .toStream()
      .mapValues((count, { key }): HotItems => ({ auctions: [Number(key)], count: count! }))
      .groupBy(({ start }) => `${start}`, string, json<HotItems>())
      .reduce('hot-items', json<HotItems>(), mergeHotItems)
      .toStream(),

  /** Highest bid. */
  q7: (sources) =>
    sources
      .readBids()
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW_MS), { emitOnClose: true })
      .reduce('auction-maxima', json<Bid>(), selectHighestBid)
      .toStream()
      .groupBy(({ start }) => `${start}`, string, json<Bid>())
      .reduce('window-maxima', json<Bid>(), selectHighestBid)
      .toStream(),

  /** Monitor new users. */
  q8: (sources) => {
    const auctionTimes = sources
      .readAuctions()
      .map((_, { seller, dateTime }) => [`${seller}`, dateTime])
      .repartition('by-seller', string, Serdes.long)
    return sources
      .readPersons()
      .join(
        auctionTimes,
        ({ id, name, dateTime }, auctionTime) => {
          const startTime = getWindowStart(dateTime)
          return startTime === getWindowStart(auctionTime) ? { id, name, startTime } : null
        },
        JOIN_WINDOWS,
        { name: 'person-auctions', leftSerde: json<Person>(), rightSerde: Serdes.long },
      )
      .filter((_, seller) => seller !== null)
      .toTable('new-sellers', json())
      .toStream()
  },

  /** Winning bids. */
  q9: (sources) =>
    readValidBids(sources)
      .groupByKey()
      .reduce('winning-bids', json<AuctionBid>(), (best, next) =>
        selectHighestBid(best.bid, next.bid) === best.bid ? best : next,
      )
      .toStream(),

  /** User sessions. */
  q11: (sources) =>
    sources
      .readBids()
      .groupBy((_, bid) => `${bid.bidder}`, string, json<Bid>())
      .windowedBy(SessionWindows.ofInactivityGapWithNoGrace(WINDOW_MS))
      .count('sessions')
      .toStream(({ key, start, end }) => `${key}/${start}/${end}`),

  /** Bounded side input join. */
  q13: (sources) =>
    sources.readBids().join(
      sources.readSideInput(),
      (_, bid) => `${bid.auction % SIDE_INPUT_ROWS}`,
      ({ auction, bidder, price, dateTime }, value) => ({ auction, bidder, price, dateTime, value }),
    ),

  /** Auction statistics report. */
  q17: (sources) =>
    sources
      .readBids()
      .groupByKey()
      .windowedBy(TimeWindows.ofSizeWithNoGrace(DAY_MS))
      .aggregate('statistics', json<BidStatistics>(), createStatistics, addToStatistics)
      .mapValues((totals) => ({ totals, averagePrice: Math.floor(totals.sumPrice / totals.totalBids) }))
      .toStream(({ key, start }) => `${key}/${start}`),

  /** Last bid of each bidder in each auction. */
  q18: (sources) =>
    sources
      .readBids()
      .groupBy((_, { bidder, auction }) => `${bidder}/${auction}`, string, json<Bid>())
      .reduce('last-bids', json<Bid>(), (last, next) => (next.dateTime >= last.dateTime ? next : last))
      .toStream(),

  /** The ten highest bids of each auction, emitted when they change. */
  q19: (sources) =>
    sources.readBids().processValues('top-bids', json<Bid[]>(), ({ value: bid }, state, forward) => {
      const topBids = state.get() ?? []
      const rank = topBids.findLastIndex(({ price }) => price >= bid.price) + 1
      if (rank === TOP_BID_COUNT) return
      const updatedBids = topBids.toSpliced(rank, 0, bid).slice(0, TOP_BID_COUNT)
      state.set(updatedBids)
      forward(updatedBids)
    }),

  /** Expand bid with auction. */
  q20: (sources) =>
    joinBids(
      sources.readAuctions().filter((_, auction) => auction.category === 10),
      sources.readBids(),
    ),
} satisfies Record<string, (sources: Sources) => unknown>

export type QueryName = keyof typeof QUERIES

/** Builds a query that reads the topics `<topicPrefix>-bids` and so on. `onResult` is called for each non-null result. */
export function buildNexmarkTopology(
  query: QueryName,
  topicPrefix: string,
  outputTopic: string,
  onResult: () => void,
): Topology {
  const builder = new StreamsBuilder()
  const results = QUERIES[query](new Sources(builder, topicPrefix)) as KStream<string, unknown>
  results
    .peek((_, value) => {
      if (value !== null) onResult()
    })
    .to(outputTopic, string, json())
  return builder.build()
}
