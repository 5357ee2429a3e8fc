import static java.time.Duration.ofMillis;

import com.fasterxml.jackson.databind.JsonNode;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.SessionWindows;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.SessionStore;

/** The DSL workloads. A cache coalesces updates, so caching is disabled where every update must be emitted. */
class DslTopologies {
  private static final Serde<String> TEXT = Serdes.String();

  /** Counts the processed records. */
  static class Counted<V> extends ContextualFixedKeyProcessor<String, V, V> {
    @Override
    public void process(FixedKeyRecord<String, V> record) {
      Stopwatch.start();
      context().forward(record);
      Stopwatch.count(context());
    }
  }

  static Topology of(JsonNode job) {
    var builder = new StreamsBuilder();
    String input = job.get("input").asText();
    String second = job.get("secondInput").asText();
    String output = job.get("output").asText();
    switch (job.get("logic").asText()) {
      case "session" -> buildSessionCount(createCountedStream(builder, input, Serdes.ByteArray())).to(output, Produced.with(TEXT, Serdes.Long()));
      case "suppress" -> suppress(createCountedStream(builder, input, Serdes.ByteArray())).to(output, Produced.with(TEXT, Serdes.Long()));
      case "join" -> join(createCountedStream(builder, input, TEXT), createCountedStream(builder, second, TEXT)).to(output, Produced.with(TEXT, TEXT));
      default -> buildTableJoin(builder, input, second).processValues(Counted<String>::new).to(output, Produced.with(TEXT, TEXT));
    }
    return builder.build();
  }

  private static <V> KStream<String, V> createCountedStream(StreamsBuilder builder, String topic, Serde<V> serde) {
    return builder.stream(topic, Consumed.with(TEXT, serde)).processValues(Counted<V>::new);
  }

  private static KStream<String, Long> buildSessionCount(KStream<String, byte[]> clicks) {
    var store = Materialized.<String, Long, SessionStore<Bytes, byte[]>>as("counts").withKeySerde(TEXT);
    return clicks.groupByKey().windowedBy(SessionWindows.ofInactivityGapWithNoGrace(ofMillis(Dataset.SESSION_GAP_MS)))
        .count(store.withCachingDisabled())
        .toStream((session, count) -> session.key()).filter((key, count) -> count != null);
  }

  private static KStream<String, Long> suppress(KStream<String, byte[]> clicks) {
    return clicks.groupByKey().windowedBy(TimeWindows.ofSizeWithNoGrace(ofMillis(Dataset.WINDOW_MS)))
        .count(Materialized.with(TEXT, Serdes.Long()))
        .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()))
        .toStream((window, count) -> window.key());
  }

  private static KStream<String, String> join(KStream<String, String> left, KStream<String, String> right) {
    var windows = JoinWindows.ofTimeDifferenceAndGrace(ofMillis(Dataset.JOIN_DIFFERENCE_MS), ofMillis(Dataset.JOIN_GRACE_MS));
    return left.join(right, (one, other) -> one + other, windows, StreamJoined.with(TEXT, TEXT, TEXT));
  }

  private static KStream<String, String> buildTableJoin(StreamsBuilder builder, String input, String second) {
    var products = builder.table(second, createUncachedStore("products"));
    return builder.table(input, createUncachedStore("orders"))
        .join(products, DslTopologies::parsePage, (order, product) -> order + product, createUncachedStore("joined"))
        .toStream().filter((key, joined) -> joined != null);
  }

  private static String parsePage(String order) {
    Stopwatch.start();
    int start = order.indexOf("/products/");
    return order.substring(start, order.indexOf('"', start));
  }

  private static Materialized<String, String, KeyValueStore<Bytes, byte[]>> createUncachedStore(String name) {
    return Materialized.<String, String, KeyValueStore<Bytes, byte[]>>as(name)
        .withKeySerde(TEXT).withValueSerde(TEXT).withCachingDisabled();
  }
}
