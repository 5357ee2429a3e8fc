import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Produces the input, checks the output, and measures latency. Written in Java because that client is the fastest. */
public class BenchTool {
  public static void main(String[] args) throws Exception {
    JsonNode job = new ObjectMapper().readTree(args[1]);
    Dataset data = Dataset.of(job);
    switch (args[0]) {
      case "fill" -> produceInput(job, data);
      case "check" -> checkOutput(job, data);
      default -> measureLatency(job, data);
    }
    System.out.println("{}");
  }

  static KafkaProducer<byte[], byte[]> createProducer(JsonNode job, int lingerMs) {
    return new KafkaProducer<>(
        Map.of("bootstrap.servers", job.get("brokers").asText(), "linger.ms", lingerMs, "batch.size", 65_536),
        new ByteArraySerializer(), new ByteArraySerializer());
  }

  static KafkaConsumer<byte[], byte[]> createOutputConsumer(JsonNode job) {
    var consumer = new KafkaConsumer<>(
        Map.of("bootstrap.servers", job.get("brokers").asText(), "isolation.level", "read_committed",
            "max.poll.records", 10_000, "auto.offset.reset", "earliest"),
        new ByteArrayDeserializer(), new ByteArrayDeserializer());
    consumer.assign(consumer.partitionsFor(job.get("output").asText()).stream()
        .map(info -> new TopicPartition(info.topic(), info.partition())).toList());
    return consumer;
  }

  static void produceInput(JsonNode job, Dataset data) {
    String input = job.get("input").asText();
    String second = job.get("secondInput").asText();
    var avro = data.logic().equals("avro") ? new RegistryAvro(job) : null;
    try (var producer = createProducer(job, 200)) {
      // Older than all orders, so that each order finds its product.
      for (int i = 0; data.logic().equals("table-join") && i < Dataset.PRODUCTS; i++) {
        producer.send(new ProducerRecord<>(second, null, data.getTimestamp(-1), encodeText(data.getPage(i)), encodeText(data.getProduct(i))));
      }
      for (int i = 0; i < data.records(); i++) {
        String topic = data.logic().equals("join") && i % 2 == 1 ? second : input;
        byte[] value = avro == null ? encodeText(data.getValue(i)) : avro.serialize(topic, data.createAvroValue(avro.schema, i, false));
        producer.send(new ProducerRecord<>(topic, null, data.getTimestamp(i), data.getKey(i), value));
      }
    }
  }

  static void checkOutput(JsonNode job, Dataset data) {
    var check = new OutputCheck(job, data);
    try (var consumer = createOutputConsumer(job)) {
      var ends = consumer.endOffsets(consumer.assignment());
      while (ends.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
        consumer.poll(Duration.ofMillis(100)).forEach(check::accept);
      }
    }
    check.finish();
  }

  /** Sends 1,000 records per second, and prints end-to-end latency percentiles. The first third is warm-up. */
  static void measureLatency(JsonNode job, Dataset data) throws InterruptedException {
    long[] sentAt = new long[data.records()];
    double[] latencies = new double[data.records()];
    try (var producer = createProducer(job, 0); var consumer = createOutputConsumer(job)) {
      Thread sender = new Thread(() -> {
        long start = System.nanoTime();
        for (int i = 0; i < data.records(); i++) {
          LockSupport.parkNanos(start + i * 1_000_000L - System.nanoTime());
          byte[] value = encodeText(data.getValue(i));
          sentAt[i] = System.nanoTime();
          producer.send(new ProducerRecord<>(job.get("input").asText(), null, data.getTimestamp(i), data.getKey(i), value));
        }
      });
      sender.start();
      long deadlineMs = System.currentTimeMillis() + data.records() + 60_000;
      for (int seen = 0; seen < data.records(); ) {
        OutputCheck.require(System.currentTimeMillis() < deadlineMs, "records are missing");
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          int index = (int) (record.timestamp() - data.firstTimestamp());
          latencies[index] = (System.nanoTime() - sentAt[index]) / 1e6;
          seen++;
        }
      }
      sender.join();
    }
    double[] warm = Arrays.copyOfRange(latencies, data.records() / 3, data.records());
    Arrays.sort(warm);
    System.out.println("{\"p50Ms\":" + warm[warm.length / 2] + ",\"p99Ms\":" + warm[warm.length * 99 / 100] + "}");
  }

  static byte[] encodeText(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
