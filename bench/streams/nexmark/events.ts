// A seeded Nexmark generator, with the default parameters of github.com/nexmark/nexmark.
import { Random } from '../random.ts'

export interface Person {
  readonly id: number
  readonly name: string
  readonly emailAddress: string
  readonly creditCard: string
  readonly city: string
  readonly state: string
  readonly dateTime: number
  readonly extra: string
}

export interface Auction {
  readonly id: number
  readonly itemName: string
  readonly description: string
  readonly initialBid: number
  readonly reserve: number
  readonly dateTime: number
  readonly expires: number
  readonly seller: number
  readonly category: number
  readonly extra: string
}

export interface Bid {
  readonly auction: number
  readonly bidder: number
  /** In cents. */
  readonly price: number
  readonly channel: string
  readonly url: string
  readonly dateTime: number
  readonly extra: string
}

/** The number of rows in q13's side input. The key and the value of row `n` are both `n`. */
export const SIDE_INPUT_ROWS = 10_000

// An epoch is 1 person, 3 auctions and 46 bids, in that order.
const EVENTS_PER_EPOCH = 50
const AUCTIONS_PER_EPOCH = 3
const BIDS_PER_EPOCH = 46
const EVENTS_PER_MS = 10
const FIRST_ID = 1000
const FIRST_CATEGORY = 10
const CATEGORY_COUNT = 5
const ACTIVE_PERSONS = 1000
const IN_FLIGHT_AUCTIONS = 100
/** An event can refer to this many persons or auctions that do not exist yet. */
const ID_LEAD = 10
/** The hot auction, seller and bidder change after this many ids. */
const HOT_ID_INTERVAL = 100
const HOT_PROBABILITY = { auction: 1 / 2, seller: 3 / 4, bidder: 3 / 4, channel: 1 / 2 }
const AVERAGE_BYTES = { person: 200, auction: 500, bid: 100 }
const HOT_CHANNEL_COUNT = 4
const CHANNEL_COUNT = 10_000
const STATES = ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY']
const CITIES = ['Tucson', 'Fresno', 'Nampa', 'Eugene', 'Tacoma', 'Casper', 'Oakland', 'Salem', 'Spokane', 'Mesa']
/** Enough distinct auctions to reach each of a few partitions. */
const CLOSING_BID_COUNT = 64
const CLOSING_DELAY_MS = 60_000

/** The first `eventCount` events, rounded up to whole epochs. Each event depends only on the seed and its number. */
export class NexmarkEvents {
  private readonly epochCount: number
  private readonly firstTimestamp: number
  private readonly seed: number

  constructor(eventCount: number, firstTimestamp: number, seed = 1) {
    this.epochCount = Math.ceil(eventCount / EVENTS_PER_EPOCH)
    this.firstTimestamp = firstTimestamp
    this.seed = seed
  }

  *generatePersons(): Generator<Person> {
    for (let epoch = 0; epoch < this.epochCount; epoch++) {
      const eventNumber = epoch * EVENTS_PER_EPOCH
      const random = new Random(this.seed, eventNumber)
      const name = `${drawText(random, 8)} ${drawText(random, 9)}`
      const emailAddress = `${drawText(random, 7)}@${drawText(random, 5)}.com`
      const creditCard = Array.from({ length: 4 }, () => `${random.nextInteger(10_000)}`.padStart(4, '0')).join(' ')
      const city = random.nextElement(CITIES)
      const state = random.nextElement(STATES)
      const size = 8 + (name + emailAddress + creditCard + city + state).length
      const extra = drawPadding(random, AVERAGE_BYTES.person - size)
      const dateTime = this.getTimestamp(eventNumber)
      yield { id: FIRST_ID + epoch, name, emailAddress, creditCard, city, state, dateTime, extra }
    }
  }

  *generateAuctions(): Generator<Auction> {
    // On average, an auction lasts until IN_FLIGHT_AUCTIONS more have started.
    const averageDurationMs = (IN_FLIGHT_AUCTIONS * EVENTS_PER_EPOCH) / AUCTIONS_PER_EPOCH / EVENTS_PER_MS
    for (let index = 0; index < this.epochCount * AUCTIONS_PER_EPOCH; index++) {
      const epoch = Math.floor(index / AUCTIONS_PER_EPOCH)
      const eventNumber = epoch * EVENTS_PER_EPOCH + 1 + (index % AUCTIONS_PER_EPOCH)
      const random = new Random(this.seed, eventNumber)
      const itemName = drawText(random, 20)
      const description = drawText(random, 100)
      const initialBid = drawPrice(random)
      const dateTime = this.getTimestamp(eventNumber)
      yield {
        id: FIRST_ID + index,
        itemName,
        description,
        initialBid,
        reserve: initialBid + drawPrice(random),
        dateTime,
        expires: dateTime + 1 + random.nextInteger(2 * averageDurationMs),
        seller: drawId(random, epoch, ACTIVE_PERSONS, HOT_PROBABILITY.seller),
        category: FIRST_CATEGORY + random.nextInteger(CATEGORY_COUNT),
        extra: drawPadding(random, AVERAGE_BYTES.auction - 48 - itemName.length - description.length),
      }
    }
  }

  /** The last bids are a minute later than the rest and refer to no auction. They close all earlier windows. */
  *generateBids(): Generator<Bid> {
    const channels = Array.from({ length: HOT_CHANNEL_COUNT + CHANNEL_COUNT }, (_, index) => {
      const random = new Random(~this.seed, index)
      const path = Array.from({ length: 3 }, () => drawText(random, 5)).join('/')
      const query = index < HOT_CHANNEL_COUNT ? '' : `&channel_id=${random.nextInteger(2 ** 31)}`
      return { channel: `channel-${index}`, url: `https://www.example.com/${path}/item.htm?query=1${query}` }
    })
    const createBid = (eventNumber: number): Bid => {
      const epoch = Math.floor(eventNumber / EVENTS_PER_EPOCH)
      const random = new Random(this.seed, eventNumber)
      const isHotChannel = random.nextFraction() < HOT_PROBABILITY.channel
      const { channel, url } = channels[random.nextInteger(isHotChannel ? HOT_CHANNEL_COUNT : channels.length)]!
      return {
        auction: drawId(random, (epoch + 1) * AUCTIONS_PER_EPOCH - 1, IN_FLIGHT_AUCTIONS, HOT_PROBABILITY.auction),
        bidder: drawId(random, epoch, ACTIVE_PERSONS, HOT_PROBABILITY.bidder, 1),
        price: drawPrice(random),
        channel,
        url,
        dateTime: this.getTimestamp(eventNumber),
        extra: drawPadding(random, AVERAGE_BYTES.bid - 32),
      }
    }
    const eventCount = this.epochCount * EVENTS_PER_EPOCH
    for (let eventNumber = 0; eventNumber < eventCount; eventNumber++) {
      if (eventNumber % EVENTS_PER_EPOCH >= EVENTS_PER_EPOCH - BIDS_PER_EPOCH) yield createBid(eventNumber)
    }
    const dateTime = this.getTimestamp(eventCount) + CLOSING_DELAY_MS
    for (let index = 0; index < CLOSING_BID_COUNT; index++) {
      yield { ...createBid(eventCount + index), auction: FIRST_ID + eventCount + index, dateTime }
    }
  }

  private getTimestamp(eventNumber: number): number {
    return this.firstTimestamp + Math.floor(eventNumber / EVENTS_PER_MS)
  }
}

/** Returns the hot id, or one of the `activeCount` ids up to `lastIndex` and the `ID_LEAD` ids after it. */
function drawId(random: Random, lastIndex: number, activeCount: number, hotProbability: number, hotOffset = 0): number {
  if (random.nextFraction() < hotProbability) return FIRST_ID + lastIndex - (lastIndex % HOT_ID_INTERVAL) + hotOffset
  const firstIndex = Math.max(0, lastIndex + 1 - activeCount)
  return FIRST_ID + firstIndex + random.nextInteger(lastIndex + 1 + ID_LEAD - firstIndex)
}

/** Log-uniform, from one dollar to a million. */
function drawPrice(random: Random): number {
  return Math.round(100 * 10 ** (6 * random.nextFraction()))
}

function drawText(random: Random, lengthBound: number): string {
  return random.nextText(3 + random.nextInteger(lengthBound - 3))
}

function drawPadding(random: Random, averageLength: number): string {
  return random.nextText(Math.round(averageLength * (0.8 + 0.4 * random.nextFraction())))
}
