// The results of the Nexmark queries, computed over the whole input. It shares no code with the streaming queries.
import type { Auction, Bid, NexmarkEvents } from './events.ts'
import type { QueryName } from './queries.ts'

type Row = readonly [key: string | number, value: unknown]

/** The rows of a query's output. See `ExpectedOutput` for `updateCount`. */
export interface BatchResult {
  readonly rows: Iterable<Row>
  readonly updateCount?: number
}

const roundDown = (value: number, step: number): number => Math.floor(value / step) * step
const sumValues = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0)
const compareBids = (a: Bid, b: Bid): number => b.price - a.price || a.dateTime - b.dateTime || a.auction - b.auction
const findHighestBid = (bids: readonly Bid[]): Bid => bids.toSorted(compareBids)[0]!
const groupByAuction = (bids: Iterable<Bid>): Map<number, Bid[]> => Map.groupBy(bids, (bid) => bid.auction)

function indexById<T extends { id: number }>(items: Iterable<T>): Map<number, T> {
  return new Map(Array.from(items, (item) => [item.id, item]))
}

function findWinningBids(events: NexmarkEvents): { winners: { auction: Auction; bid: Bid }[]; validCount: number } {
  const bidsByAuction = groupByAuction(events.generateBids())
  const winners = []
  let validCount = 0
  for (const auction of events.generateAuctions()) {
    const bids = bidsByAuction.get(auction.id) ?? []
    const validBids = bids.filter(({ dateTime }) => auction.dateTime <= dateTime && dateTime <= auction.expires)
    validCount += validBids.length
    if (validBids.length > 0) winners.push({ auction, bid: findHighestBid(validBids) })
  }
  return { winners, validCount }
}

/** Computes one row for each closed 10-second window that has bids, from those bids by auction. */
function computeWindows(
  events: NexmarkEvents,
  hopMs: number,
  summarize: (bidsByAuction: Map<number, Bid[]>) => unknown,
): BatchResult {
  const bids = [...events.generateBids()]
  const bidsByHop = Map.groupBy(bids, (bid) => roundDown(bid.dateTime, hopMs))
  const rows: Row[] = []
  let updateCount = 0
  const firstStart = roundDown(bids[0]!.dateTime, hopMs) - 10_000
  for (let start = firstStart; start + 10_000 <= bids.at(-1)!.dateTime; start += hopMs) {
    const hops = Array.from({ length: 10_000 / hopMs }, (_, index) => bidsByHop.get(start + index * hopMs) ?? [])
    const bidsByAuction = groupByAuction(hops.flat())
    updateCount += bidsByAuction.size
    if (bidsByAuction.size > 0) rows.push([start, summarize(bidsByAuction)])
  }
  return { rows, updateCount }
}

function mapBids(bids: IteratorObject<Bid>, toValue: (bid: Bid) => unknown): BatchResult {
  return { rows: bids.map((bid): Row => [bid.auction, toValue(bid)]) }
}

/** Computes a table that each bid updates once. */
function aggregateBids(
  events: NexmarkEvents,
  getGroup: (bid: Bid) => string | number,
  toRows: (group: string | number, bids: Bid[]) => Row[],
): BatchResult {
  const bids = [...events.generateBids()]
  const rows = [...Map.groupBy(bids, getGroup)].flatMap(([group, groupBids]) => toRows(group, groupBids))
  return { rows, updateCount: bids.length }
}

export const BATCH_QUERIES: Readonly<Record<QueryName, (events: NexmarkEvents) => BatchResult>> = {
  q0: (events) => mapBids(events.generateBids(), ({ channel, url, ...rest }) => rest),

  q1: (events) =>
    mapBids(events.generateBids(), ({ channel, url, ...rest }) => ({ ...rest, price: Math.round(0.908 * rest.price) })),

  q2: (events) =>
    mapBids(
      events.generateBids().filter(({ auction }) => auction % 123 === 0),
      ({ auction, price }) => ({ auction, price }),
    ),

  q3: (events) => {
    const persons = indexById(events.generatePersons())
    const rows: Row[] = []
    for (const { id, seller, category } of events.generateAuctions()) {
      const person = persons.get(seller)
      if (category !== 10 || !person || !['OR', 'ID', 'CA'].includes(person.state)) continue
      rows.push([id, { name: person.name, city: person.city, state: person.state, id }])
    }
    return { rows, updateCount: rows.length }
  },

  q4: (events) => {
    const { winners, validCount } = findWinningBids(events)
    const rows = Map.groupBy(winners, ({ auction }) => auction.category)
      .entries()
      .map(
        ([category, sales]): Row => [category, Math.floor(sumValues(sales.map(({ bid }) => bid.price)) / sales.length)],
      )
    return { rows, updateCount: validCount }
  },

  q5: (events) =>
    computeWindows(events, 2000, (bidsByAuction) => {
      const count = Math.max(...bidsByAuction.values().map((bids) => bids.length))
      const auctions = [...bidsByAuction.keys()].filter((auction) => bidsByAuction.get(auction)!.length === count)
      return { auctions: auctions.sort((a, b) => a - b), count }
    }),

  q7: (events) => computeWindows(events, 10_000, (bidsByAuction) => findHighestBid([...bidsByAuction.values()].flat())),

  q8: (events) => {
    const auctionCounts = new Map<string, number>()
    for (const { seller, dateTime } of events.generateAuctions()) {
      const key = `${seller}/${roundDown(dateTime, 10_000)}`
      auctionCounts.set(key, (auctionCounts.get(key) ?? 0) + 1)
    }
    const rows: Row[] = []
    let updateCount = 0
    for (const { id, name, dateTime } of events.generatePersons()) {
      const startTime = roundDown(dateTime, 10_000)
      const auctionCount = auctionCounts.get(`${id}/${startTime}`) ?? 0
      updateCount += auctionCount
      if (auctionCount > 0) rows.push([id, { id, name, startTime }])
    }
    return { rows, updateCount }
  },

  q9: (events) => {
    const { winners, validCount } = findWinningBids(events)
    return { rows: winners.map((winner) => [winner.auction.id, winner]), updateCount: validCount }
  },

  q11: (events) =>
    aggregateBids(
      events,
      (bid) => bid.bidder,
      (bidder, bids) => {
        const rows: Row[] = []
        let startIndex = 0
        for (const [index, { dateTime }] of bids.entries()) {
          if ((bids[index + 1]?.dateTime ?? Infinity) - dateTime <= 10_000) continue
          rows.push([`${bidder}/${bids[startIndex]!.dateTime}/${dateTime}`, index + 1 - startIndex])
          startIndex = index + 1
        }
        return rows
      },
    ),

  q13: (events) =>
    mapBids(events.generateBids(), ({ auction, bidder, price, dateTime }) => {
      return { auction, bidder, price, dateTime, value: `${auction % 10_000}` }
    }),

  q17: (events) =>
    aggregateBids(
      events,
      (bid) => `${bid.auction}/${roundDown(bid.dateTime, 86_400_000)}`,
      (key, bids) => {
        const prices = bids.map((bid) => bid.price)
        const countPrices = (from: number, to: number): number =>
          prices.filter((price) => from <= price && price < to).length
        const totals = {
          totalBids: prices.length,
          rank1Bids: countPrices(0, 10_000),
          rank2Bids: countPrices(10_000, 1_000_000),
          rank3Bids: countPrices(1_000_000, Infinity),
          minPrice: Math.min(...prices),
          maxPrice: Math.max(...prices),
          sumPrice: sumValues(prices),
        }
        return [[key, { totals, averagePrice: Math.floor(totals.sumPrice / prices.length) }]]
      },
    ),

  q18: (events) =>
    aggregateBids(
      events,
      (bid) => `${bid.bidder}/${bid.auction}`,
      (key, bids) => [[key, bids.at(-1)]],
    ),

  q19: (events) => {
    const rows: Row[] = []
    let updateCount = 0
    for (const [auction, bids] of groupByAuction(events.generateBids())) {
      rows.push([auction, bids.toSorted(compareBids).slice(0, 10)])
      // A bid changes the result if fewer than ten earlier bids are at least as high.
      for (const [index, { price }] of bids.entries()) {
        let higherCount = 0
        for (let earlier = 0; earlier < index && higherCount < 10; earlier++) {
          if (bids[earlier]!.price >= price) higherCount++
        }
        if (higherCount < 10) updateCount++
      }
    }
    return { rows, updateCount }
  },

  q20: (events) => {
    const auctions = indexById(events.generateAuctions().filter(({ category }) => category === 10))
    return mapBids(
      events.generateBids().filter((bid) => auctions.has(bid.auction)),
      (bid) => ({ auction: auctions.get(bid.auction), bid }),
    )
  },
}
