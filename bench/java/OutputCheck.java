import com.fasterxml.jackson.databind.JsonNode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A record's timestamp identifies its input. Each input that has a result must appear once, with the expected value. */
class OutputCheck {
  private final Dataset data;
  private final RegistryAvro avro;
  private final BitSet seen = new BitSet();
  private final int[] lastIndexByKey;

  OutputCheck(JsonNode job, Dataset data) {
    this.data = data;
    lastIndexByKey = new int[data.keys()];
    avro = data.logic().equals("avro") ? new RegistryAvro(job) : null;
  }

  void accept(ConsumerRecord<byte[], byte[]> record) {
    int index = (int) (record.timestamp() - data.firstTimestamp());
    require(index >= 0 && index < data.records() && hasResult(index), "a record matches no input");
    require(!seen.get(index), "a record is duplicated");
    require(Arrays.equals(record.key(), data.getKey(index)), "a record has the wrong key");
    require(Arrays.equals(record.value(), computeExpectedValue(record.topic(), index)), "record " + index + " has the wrong value");
    require(index >= lastIndexByKey[data.getKeyNumber(index)], "a key's records are out of order");
    lastIndexByKey[data.getKeyNumber(index)] = index;
    seen.set(index);
  }

  void finish() {
    for (int index = 0; index < data.records(); index++) {
      if (hasResult(index)) require(seen.get(index), "a record is missing");
    }
  }

  static void require(boolean condition, String message) {
    if (!condition) throw new IllegalStateException("The output is wrong: " + message);
  }

  private boolean hasResult(int index) {
    int window = data.getWindowNumber(index);
    return switch (data.logic()) {
      case "join" -> index % 2 == 1;
      // The last of its key in a window that has closed.
      case "suppress" -> window < data.getWindowNumber(data.records() - 1) && data.getWindowNumber(index + data.keys()) > window;
      default -> true;
    };
  }

  private byte[] computeExpectedValue(String topic, int index) {
    return switch (data.logic()) {
      case "copy" -> encodeText(data.getValue(index));
      case "json" -> encodeText(data.getValue(index).replace("}", ",\"seen\":true}"));
      case "avro" -> avro.serialize(topic, data.createAvroValue(avro.schema, index, true));
      case "join" -> encodeText(data.getValue(index - 1) + data.getValue(index));
      case "table-join" -> encodeText(data.getValue(index) + data.getProduct(index));
      case "count" -> encodeLong(index / data.keys() + 1);
      case "session" -> encodeLong(data.getClickNumber(index));
      default -> encodeLong(Math.min(index, data.getTimestamp(index) % Dataset.WINDOW_MS) / data.keys() + 1);
    };
  }

  private static byte[] encodeText(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  private static byte[] encodeLong(long number) {
    return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
  }
}
