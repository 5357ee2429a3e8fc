import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.module.blackbird.BlackbirdModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyProcessorContext;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** The Nexmark queries, with the operators of bench/streams/nexmark/queries.ts. Caching is enabled, as by default. */
class NexmarkQueries {
  record Person(long id, String name, String emailAddress, String creditCard, String city, String state, long dateTime, String extra) {}
  record Auction(long id, String itemName, String description, long initialBid, long reserve, long dateTime, long expires,
      long seller, long category, String extra) {}
  record Bid(long auction, long bidder, long price, String channel, String url, long dateTime, String extra) {}
  record BidSummary(long auction, long bidder, long price, long dateTime, String extra) {}
  record AuctionPrice(long auction, long price) {}
  record Suggestion(String name, String city, String state, long id) {}
  record AuctionBid(Auction auction, Bid bid) {}
  record CategoryPrice(long category, long price) {}
  record Total(long sum, long count) {}
  record HotItems(List<Long> auctions, long count) {}
  record NewSeller(long id, String name, long startTime) {}
  record EnrichedBid(long auction, long bidder, long price, long dateTime, String value) {}
  record Statistics(long totalBids, long rank1Bids, long rank2Bids, long rank3Bids, long minPrice, long maxPrice, long sumPrice) {}
  record Report(Statistics totals, long averagePrice) {}

  private static final ObjectMapper JSON = new ObjectMapper().registerModule(new BlackbirdModule());
  private static final Serde<String> TEXT = Serdes.String();
  private static final Serde<Person> PERSON = createSerde(Person.class);
  private static final Serde<Auction> AUCTION = createSerde(Auction.class);
  private static final Serde<Bid> BID = createSerde(Bid.class);
  private static final Duration WINDOW = Duration.ofSeconds(10);
  // Upstream tasks work through a backlog at different speeds, so only a grace period that is longer than the input
  // keeps Java from dropping records after a repartition.
  private static final Duration GRACE = Duration.ofHours(1);
  private static final JoinWindows JOIN_WINDOWS = JoinWindows.ofTimeDifferenceAndGrace(WINDOW, GRACE);
  private static final Set<String> LOCAL_STATES = Set.of("OR", "ID", "CA");
  private static final int TOP_BID_COUNT = 10;
  private static final Comparator<Bid> HIGHEST_FIRST =
      Comparator.comparingLong(Bid::price).reversed().thenComparingLong(Bid::dateTime).thenComparingLong(Bid::auction);

  private final StreamsBuilder builder = new StreamsBuilder();
  private final String topicPrefix;

  private NexmarkQueries(String topicPrefix) {
    this.topicPrefix = topicPrefix;
  }

  static Topology of(JsonNode job) {
    var queries = new NexmarkQueries(job.get("input").asText());
    writeResults(queries.buildQuery(job.get("query").asText()), job.get("output").asText());
    return queries.builder.build();
  }

  @SuppressWarnings("unchecked")
  private static void writeResults(KStream<String, ?> results, String topic) {
    ((KStream<String, Object>) results).to(topic, Produced.with(TEXT, createSerde(Object.class)));
  }

  private KStream<String, ?> buildQuery(String query) {
    return switch (query) {
      case "q0" -> readBids().mapValues(bid -> new BidSummary(bid.auction, bid.bidder, bid.price, bid.dateTime, bid.extra));
      case "q1" -> readBids().mapValues(
          bid -> new BidSummary(bid.auction, bid.bidder, Math.round(bid.price * 0.908), bid.dateTime, bid.extra));
      case "q2" -> readBids().filter((_, bid) -> bid.auction % 123 == 0).mapValues(bid -> new AuctionPrice(bid.auction, bid.price));
      case "q3" -> suggestLocalItems();
      case "q4" -> averageWinningPrices();
      case "q5" -> findHotItems();
      case "q7" -> findHighestBids();
      case "q8" -> findNewSellers();
      case "q9" -> readValidBids().groupByKey()
          .reduce((best, next) -> selectHighestBid(best.bid, next.bid) == best.bid ? best : next,
              Materialized.with(TEXT, createSerde(AuctionBid.class)))
          .toStream();
      case "q11" -> readBids().groupBy((_, bid) -> Long.toString(bid.bidder), Grouped.with(TEXT, BID))
          .windowedBy(SessionWindows.ofInactivityGapAndGrace(WINDOW, GRACE)).count()
          .toStream((session, _) -> session.key() + "/" + session.window().start() + "/" + session.window().end());
      case "q13" -> readBids().join(builder.globalTable(topicPrefix + "-side", Consumed.with(TEXT, TEXT)),
          (_, bid) -> Long.toString(bid.auction % 10_000),
          (bid, value) -> new EnrichedBid(bid.auction, bid.bidder, bid.price, bid.dateTime, value));
      case "q17" -> reportStatistics();
      case "q18" -> readBids().groupBy((_, bid) -> bid.bidder + "/" + bid.auction, Grouped.with(TEXT, BID))
          .reduce((last, next) -> next.dateTime >= last.dateTime ? next : last).toStream();
      case "q19" -> findTopBids();
      case "q20" -> joinBids(readAuctions().filter((_, auction) -> auction.category == 10));
      default -> throw new IllegalArgumentException("Unknown query " + query);
    };
  }

  private KStream<String, Suggestion> suggestLocalItems() {
    var sellers = readTopic("persons", PERSON).filter((_, person) -> LOCAL_STATES.contains(person.state))
        .toTable(Materialized.with(TEXT, PERSON));
    return readAuctions().filter((_, auction) -> auction.category == 10).toTable(Materialized.with(TEXT, AUCTION))
        .join(sellers, (Auction auction) -> Long.toString(auction.seller),
            (auction, person) -> new Suggestion(person.name, person.city, person.state, auction.id))
        .toStream();
  }

  private KStream<String, Long> averageWinningPrices() {
    return readValidBids().mapValues(pair -> new CategoryPrice(pair.auction.category, pair.bid.price)).groupByKey()
        .reduce((highest, next) -> next.price > highest.price ? next : highest, Materialized.with(TEXT, createSerde(CategoryPrice.class)))
        .groupBy((_, winner) -> KeyValue.pair(Long.toString(winner.category), winner.price), Grouped.with(TEXT, Serdes.Long()))
        .aggregate(() -> new Total(0, 0),
            (_, price, total) -> new Total(total.sum + price, total.count + 1),
            (_, price, total) -> new Total(total.sum - price, total.count - 1),
            Materialized.with(TEXT, createSerde(Total.class)))
        .mapValues(total -> total.sum / Math.max(total.count, 1)).toStream();
  }

  private KStream<String, HotItems> findHotItems() {
    return readBids().groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW).advanceBy(Duration.ofSeconds(2)))
        .count(Materialized.with(TEXT, Serdes.Long()))
        .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded())).toStream()
        .mapValues((window, count) -> new HotItems(List.of(Long.parseLong(window.key())), count))
        .groupBy((window, _) -> Long.toString(window.window().start()), Grouped.with(TEXT, createSerde(HotItems.class)))
        .reduce(NexmarkQueries::mergeHotItems).toStream();
  }

  private KStream<String, Bid> findHighestBids() {
    return readBids().groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(WINDOW))
        .reduce(NexmarkQueries::selectHighestBid, Materialized.with(TEXT, BID))
        .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded())).toStream()
        .groupBy((window, _) -> Long.toString(window.window().start()), Grouped.with(TEXT, BID))
        .reduce(NexmarkQueries::selectHighestBid).toStream();
  }

  private KStream<String, NewSeller> findNewSellers() {
    var auctionTimes = readAuctions().map((_, auction) -> KeyValue.pair(Long.toString(auction.seller), auction.dateTime));
    return readTopic("persons", PERSON)
        .join(auctionTimes, (Person person, Long auctionTime) -> {
          long startTime = getWindowStart(person.dateTime);
          return startTime == getWindowStart(auctionTime) ? new NewSeller(person.id, person.name, startTime) : null;
        }, JOIN_WINDOWS, StreamJoined.with(TEXT, PERSON, Serdes.Long()))
        .filter((_, seller) -> seller != null)
        .toTable(Materialized.<String, NewSeller>as(Stores.persistentTimestampedKeyValueStore("new-sellers"))
            .withKeySerde(TEXT).withValueSerde(createSerde(NewSeller.class)))
        .toStream();
  }

  private KStream<String, Report> reportStatistics() {
    return readBids().groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(Duration.ofDays(1)))
        .aggregate(() -> new Statistics(0, 0, 0, 0, Long.MAX_VALUE, 0, 0),
            (_, bid, total) -> new Statistics(total.totalBids + 1,
                total.rank1Bids + (bid.price < 10_000 ? 1 : 0),
                total.rank2Bids + (bid.price >= 10_000 && bid.price < 1_000_000 ? 1 : 0),
                total.rank3Bids + (bid.price >= 1_000_000 ? 1 : 0),
                Math.min(total.minPrice, bid.price), Math.max(total.maxPrice, bid.price), total.sumPrice + bid.price),
            Materialized.with(TEXT, createSerde(Statistics.class)))
        .mapValues(totals -> new Report(totals, totals.sumPrice / totals.totalBids))
        .toStream((day, _) -> day.key() + "/" + day.window().start());
  }

  private KStream<String, Bid[]> findTopBids() {
    builder.addStateStore(
        Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("top-bids"), TEXT, createSerde(Bid[].class)).withCachingEnabled());
    return readBids().processValues(TopBids::new, "top-bids");
  }

  private static class TopBids extends ContextualFixedKeyProcessor<String, Bid, Bid[]> {
    private KeyValueStore<String, Bid[]> store;

    @Override
    public void init(FixedKeyProcessorContext<String, Bid[]> context) {
      super.init(context);
      store = context.getStateStore("top-bids");
    }

    @Override
    public void process(FixedKeyRecord<String, Bid> record) {
      Bid[] stored = store.get(record.key());
      var topBids = new ArrayList<Bid>(stored == null ? List.of() : Arrays.asList(stored));
      int rank = topBids.size();
      while (rank > 0 && topBids.get(rank - 1).price < record.value().price) rank--;
      if (rank == TOP_BID_COUNT) return;
      topBids.add(rank, record.value());
      if (topBids.size() > TOP_BID_COUNT) topBids.removeLast();
      Bid[] updated = topBids.toArray(Bid[]::new);
      store.put(record.key(), updated);
      context().forward(record.withValue(updated));
    }
  }

  private KStream<String, AuctionBid> joinBids(KStream<String, Auction> auctions) {
    return auctions.join(readBids(), (Auction auction, Bid bid) -> new AuctionBid(auction, bid), JOIN_WINDOWS,
        StreamJoined.with(TEXT, AUCTION, BID));
  }

  private KStream<String, AuctionBid> readValidBids() {
    return joinBids(readAuctions())
        .filter((_, pair) -> pair.bid.dateTime >= pair.auction.dateTime && pair.bid.dateTime <= pair.auction.expires);
  }

  private KStream<String, Bid> readBids() {
    return readTopic("bids", BID);
  }

  private KStream<String, Auction> readAuctions() {
    return readTopic("auctions", AUCTION);
  }

  private <V> KStream<String, V> readTopic(String name, Serde<V> serde) {
    return builder.stream(topicPrefix + "-" + name, Consumed.with(TEXT, serde)).peek((_, _) -> Stopwatch.count());
  }

  private static Bid selectHighestBid(Bid one, Bid other) {
    return HIGHEST_FIRST.compare(one, other) <= 0 ? one : other;
  }

  private static HotItems mergeHotItems(HotItems one, HotItems other) {
    if (one.count != other.count) return one.count > other.count ? one : other;
    return new HotItems(Stream.concat(one.auctions.stream(), other.auctions.stream()).sorted().toList(), one.count);
  }

  private static long getWindowStart(long timestamp) {
    return timestamp - timestamp % WINDOW.toMillis();
  }

  private static <T> Serde<T> createSerde(Class<T> type) {
    var reader = JSON.readerFor(type);
    var writer = JSON.writer();
    return Serdes.serdeFrom((_, value) -> {
      try {
        return value == null ? null : writer.writeValueAsBytes(value);
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }, (_, bytes) -> {
      try {
        return bytes == null ? null : reader.<T>readValue(bytes);
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    });
  }
}
