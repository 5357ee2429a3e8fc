import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/**
 * Confluent's wire format on Apache Avro, for one thread. Confluent's own serde is not on Maven Central. This one does
 * less for each record, so it favours Java.
 */
class RegistryAvro {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int PREFIX_BYTES = 5;

  final Schema schema;
  private final String url;
  private final GenericDatumWriter<GenericRecord> writer;
  private final Map<String, byte[]> prefixes = new HashMap<>();
  private final Map<Integer, GenericDatumReader<GenericRecord>> readers = new HashMap<>();
  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private BinaryEncoder encoder;
  private BinaryDecoder decoder;

  RegistryAvro(JsonNode job) {
    this(job, new Schema.Parser().parse(job.get("schema").asText()));
  }

  RegistryAvro(JsonNode job, Schema schema) {
    url = job.get("registry").asText();
    this.schema = schema;
    writer = new GenericDatumWriter<>(schema);
  }

  byte[] serialize(String topic, GenericRecord value) {
    try {
      bytes.reset();
      bytes.write(prefixes.computeIfAbsent(topic, this::register));
      encoder = EncoderFactory.get().binaryEncoder(bytes, encoder);
      writer.write(value, encoder);
      encoder.flush();
      return bytes.toByteArray();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  GenericRecord deserialize(String topic, byte[] value) {
    try {
      decoder = DecoderFactory.get().binaryDecoder(value, PREFIX_BYTES, value.length - PREFIX_BYTES, decoder);
      return readers.computeIfAbsent(ByteBuffer.wrap(value).getInt(1), this::createReader).read(null, decoder);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  private byte[] register(String topic) {
    int id = request("/subjects/" + topic + "-value/versions", Map.of("schema", schema.toString())).get("id").asInt();
    return ByteBuffer.allocate(PREFIX_BYTES).putInt(1, id).array();
  }

  private GenericDatumReader<GenericRecord> createReader(int id) {
    String writerSchema = request("/schemas/ids/" + id, null).get("schema").asText();
    return new GenericDatumReader<>(new Schema.Parser().parse(writerSchema), schema);
  }

  private JsonNode request(String path, Object body) {
    try {
      var connection = (HttpURLConnection) URI.create(url + path).toURL().openConnection();
      if (body != null) {
        connection.setDoOutput(true);
        connection.setRequestProperty("Content-Type", "application/vnd.schemaregistry.v1+json");
        JSON.writeValue(connection.getOutputStream(), body);
      }
      return JSON.readTree(connection.getInputStream());
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
