import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowStore;

/** The implementation "java": Kafka Streams on RocksDB, with one stream thread. */
public class StreamsBench {
  static final ObjectMapper JSON = new ObjectMapper();

  abstract static class Measured<In, Out> extends ContextualProcessor<String, In, String, Out> {
    abstract Out compute(Record<String, In> record) throws IOException;

    @Override
    public void process(Record<String, In> record) {
      Stopwatch.start();
      try {
        context().forward(record.withValue(compute(record)));
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
      Stopwatch.count(context());
    }
  }

  static class Copy extends Measured<byte[], byte[]> {
    byte[] compute(Record<String, byte[]> record) {
      return record.value();
    }
  }

  static class Json extends Measured<byte[], byte[]> {
    byte[] compute(Record<String, byte[]> record) throws IOException {
      return JSON.writeValueAsBytes(((ObjectNode) JSON.readTree(record.value())).put("seen", true));
    }
  }

  static class Avro extends Measured<GenericRecord, GenericRecord> {
    GenericRecord compute(Record<String, GenericRecord> record) {
      record.value().put("seen", true);
      return record.value();
    }
  }

  static class RestoreStart implements StateRestoreListener {
    public void onRestoreStart(TopicPartition partition, String store, long from, long to) {
      Stopwatch.start();
    }

    public void onBatchRestored(TopicPartition partition, String store, long to, long count) {}

    public void onRestoreEnd(TopicPartition partition, String store, long count) {}
  }

  static class Count extends Measured<byte[], Long> {
    KeyValueStore<String, Long> counts;

    @Override
    public void init(ProcessorContext<String, Long> context) {
      super.init(context);
      counts = context.getStateStore("counts");
    }

    Long compute(Record<String, byte[]> record) {
      Long previous = counts.get(record.key());
      long count = previous == null ? 1 : previous + 1;
      counts.put(record.key(), count);
      return count;
    }
  }

  static class WindowCount extends Measured<byte[], Long> {
    WindowStore<String, Long> counts;

    @Override
    public void init(ProcessorContext<String, Long> context) {
      super.init(context);
      counts = context.getStateStore("counts");
    }

    Long compute(Record<String, byte[]> record) {
      long start = record.timestamp() - record.timestamp() % Dataset.WINDOW_MS;
      Long previous = counts.fetch(record.key(), start);
      long count = previous == null ? 1 : previous + 1;
      counts.put(record.key(), count, start);
      return count;
    }
  }

  static Topology buildTopology(JsonNode job) {
    String logic = job.get("logic").asText();
    String input = job.get("input").asText();
    String output = job.get("output").asText();
    var text = Serdes.String();
    if (Set.of("session", "join", "suppress", "table-join").contains(logic)) return DslTopologies.of(job);
    if (logic.equals("nexmark")) return NexmarkQueries.of(job);
    if (logic.equals("realistic")) return RealisticTopology.of(job);
    if (logic.equals("avro")) {
      var avro = new RegistryAvro(job);
      Deserializer<GenericRecord> deserializer = avro::deserialize;
      Serializer<GenericRecord> serializer = avro::serialize;
      return new Topology().addSource("in", text.deserializer(), deserializer, input)
          .addProcessor("work", Avro::new, "in").addSink("out", output, text.serializer(), serializer, "work");
    }
    var window = Duration.ofMillis(Dataset.WINDOW_MS);
    Topology topology = new Topology().addSource("in", text.deserializer(), Serdes.ByteArray().deserializer(), input);
    switch (logic) {
      case "copy" -> topology.addProcessor("work", Copy::new, "in");
      case "json" -> topology.addProcessor("work", Json::new, "in");
      case "count" -> topology.addProcessor("work", Count::new, "in").addStateStore(
          Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("counts"), text, Serdes.Long())
              .withCachingEnabled(), "work");
      default -> topology.addProcessor("work", WindowCount::new, "in").addStateStore(
          Stores.windowStoreBuilder(Stores.persistentWindowStore("counts", window, window, false), text, Serdes.Long())
              .withCachingEnabled(), "work");
    }
    return logic.equals("copy") || logic.equals("json")
        ? topology.addSink("out", output, text.serializer(), Serdes.ByteArray().serializer(), "work")
        : topology.addSink("out", output, text.serializer(), Serdes.Long().serializer(), "work");
  }

  static Properties createSettings(JsonNode job) {
    Properties settings = new Properties();
    settings.put("application.id", job.get("id").asText());
    settings.put("bootstrap.servers", job.get("brokers").asText());
    settings.put("state.dir", job.get("stateDir").asText());
    if (job.has("lingerMs")) settings.put("producer.linger.ms", job.get("lingerMs").asInt());
    if (job.has("compression")) settings.put("producer.compression.type", job.get("compression").asText());
    if (job.path("mode").asText().equals("serve")) return settings;
    boolean exactlyOnce = job.path("exactlyOnce").asBoolean();
    settings.put("processing.guarantee", exactlyOnce ? "exactly_once_v2" : "at_least_once");
    settings.put("commit.interval.ms", exactlyOnce ? 100 : 5000);
    settings.put("statestore.cache.max.bytes", 64 << 20);
    settings.put("producer.batch.size", 256 << 10);
    return settings;
  }

  public static void main(String[] args) throws Exception {
    JsonNode job = JSON.readTree(args[0]);
    long records = job.get("records").asLong();
    String mode = job.path("mode").asText();
    Stopwatch.expect(records);
    try (var streams = new KafkaStreams(buildTopology(job), createSettings(job));
        var admin = Admin.create(Map.of("bootstrap.servers", job.get("brokers").asText()))) {
      streams.setUncaughtExceptionHandler(error -> {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
        return null;
      });
      if (mode.equals("restore")) streams.setGlobalStateRestoreListener(new RestoreStart());
      streams.start();
      if (mode.isEmpty()) {
        // An order also passes two internal topics.
        long offsets = job.get("logic").asText().equals("table-join") ? 3 * records + Dataset.PRODUCTS : records;
        sumCommittedOffsets(admin, job);
        Stopwatch.PROCESSED.await();
        while (sumCommittedOffsets(admin, job) < offsets) Thread.sleep(5);
        if (job.has("resultCount")) waitUntilCaughtUp(admin, job);
        Stopwatch.print();
        return;
      }
      while (streams.state() != KafkaStreams.State.RUNNING) Thread.sleep(5);
      if (mode.equals("restore")) {
        Stopwatch.print();
        OutputCheck.require(countKeys(streams) == job.get("keys").asLong(), "keys were not restored");
      } else {
        System.out.println("{}");
        System.in.readAllBytes();
      }
    }
  }

  static long countKeys(KafkaStreams streams) {
    var store = streams.store(StoreQueryParameters.fromNameAndType("counts", QueryableStoreTypes.keyValueStore()));
    long count = 0;
    try (var entries = store.all()) {
      for (; entries.hasNext(); entries.next()) count++;
    }
    return count;
  }

  /** Waits until the group has committed the end offsets of its input and repartition topics. */
  static void waitUntilCaughtUp(Admin admin, JsonNode job) throws Exception {
    String id = job.get("id").asText();
    var internalTopics = admin.listTopics().names().get().stream()
        .filter(topic -> topic.startsWith(id + "-") && (topic.endsWith("-repartition") || topic.endsWith("-topic"))).toList();
    var partitions = new HashMap<TopicPartition, OffsetSpec>();
    admin.describeTopics(internalTopics).allTopicNames().get().forEach((topic, description) ->
        description.partitions().forEach(info -> partitions.put(new TopicPartition(topic, info.partition()), OffsetSpec.latest())));
    for (; ; Thread.sleep(20)) {
      // Committed offsets first: a transaction that commits between the two requests then raises only the end offsets.
      var committed = admin.listConsumerGroupOffsets(id).partitionsToOffsetAndMetadata().get();
      long inputCount = committed.entrySet().stream().filter(entry -> !partitions.containsKey(entry.getKey()))
          .mapToLong(entry -> entry.getValue() == null ? 0 : entry.getValue().offset()).sum();
      if (inputCount < job.get("records").asLong()) continue;
      boolean isCaughtUp = admin.listOffsets(partitions).all().get().entrySet().stream().allMatch(end -> {
        var offset = committed.get(end.getKey());
        return (offset == null ? 0 : offset.offset()) >= end.getValue().offset();
      });
      if (isCaughtUp) return;
    }
  }

  static long sumCommittedOffsets(Admin admin, JsonNode job) throws Exception {
    var offsets = admin.listConsumerGroupOffsets(job.get("id").asText()).partitionsToOffsetAndMetadata().get();
    return offsets.values().stream().mapToLong(offset -> offset == null ? 0 : offset.offset()).sum();
  }
}
