import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;

/** The benchmark's input, as a function of the record's number, so that the checker can recompute it. */
record Dataset(String logic, int records, int keys, long firstTimestamp) {
  static final long WINDOW_MS = 300_000;
  static final long SESSION_GAP_MS = 30_000;
  static final long JOIN_DIFFERENCE_MS = 10_000;
  static final long JOIN_GRACE_MS = 50_000;
  static final int PRODUCTS = 9973;
  // In "session", VISITORS keys are active at a time, and each has CLICKS_PER_VISIT records per session.
  private static final int VISITORS = 10_000;
  private static final int CLICKS_PER_VISIT = 5;
  // Prime to every key count in use, so that all keys are visited, in an order that no cache can predict.
  private static final long STRIDE = 7_368_787;

  static Dataset of(JsonNode job) {
    return new Dataset(job.get("logic").asText(), job.get("records").asInt(), job.get("keys").asInt(),
        job.get("firstTimestamp").asLong());
  }

  /** In "join", an even record is on the left, and the next is its match on the right. */
  int getKeyNumber(int index) {
    int position = switch (logic) {
      case "session" -> index / (VISITORS * CLICKS_PER_VISIT) * VISITORS + index % VISITORS;
      case "join" -> index / 2;
      default -> index;
    };
    return (int) (position * STRIDE % keys);
  }

  /** Which click of its session a record is, from 1. */
  int getClickNumber(int index) {
    return index / VISITORS % CLICKS_PER_VISIT + 1;
  }

  byte[] getKey(int index) {
    return ("user-" + getKeyNumber(index)).getBytes(StandardCharsets.UTF_8);
  }

  String getValue(int index) {
    return "{\"id\":" + index + ",\"user\":\"user-" + getKeyNumber(index) + "\",\"page\":\"" + getPage(index)
        + "\",\"amount\":" + index % 1000 + ",\"currency\":\"EUR\",\"paid\":true}";
  }

  GenericRecord createAvroValue(Schema schema, int index, boolean seen) {
    var event = new GenericData.Record(schema);
    Object[] fields = {(long) index, "user-" + getKeyNumber(index), getPage(index), index % 1000, "EUR", true, seen};
    for (int field = 0; field < fields.length; field++) event.put(field, fields[field]);
    return event;
  }

  /** The key of the record's product, in "table-join". */
  String getPage(int index) {
    return "/products/" + index % PRODUCTS;
  }

  String getProduct(int index) {
    return "{\"name\":\"Product " + index % PRODUCTS + "\"}";
  }

  long getTimestamp(int index) {
    return firstTimestamp + index;
  }

  int getWindowNumber(int index) {
    return (int) (getTimestamp(index) / WINDOW_MS - firstTimestamp / WINDOW_MS);
  }
}
