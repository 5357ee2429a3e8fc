import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.sql.DriverManager;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;

// Prints one line per change event: its key and value in Base64 from each converter, separated by commas.
// Arguments: the PostgreSQL URL, the URL of Apicurio's API, and connector settings as name=value.

static final String AVRO_CONVERTER = "io.apicurio.registry.utils.converter.AvroConverter";

List<Converter> createConverters(String registryUrl, boolean isKey) throws Exception {
  var withSchema = new JsonConverter();
  withSchema.configure(Map.of("schemas.enable", "true"), isKey);
  var withoutSchema = new JsonConverter();
  withoutSchema.configure(Map.of("schemas.enable", "false"), isKey);
  var avro = (Converter) Class.forName(AVRO_CONVERTER).getConstructor().newInstance();
  avro.configure(new HashMap<>(Map.of(
      "apicurio.registry.url", registryUrl,
      "apicurio.registry.auto-register", "true",
      "apicurio.registry.as-confluent", "true",
      "apicurio.registry.use-id", "contentId",
      "apicurio.registry.dereference-schema", "true",
      "apicurio.registry.headers.enabled", "false")), isKey);
  return List.of(withSchema, withoutSchema, avro);
}

String encodeBytes(byte[] bytes) {
  return bytes == null ? "" : Base64.getEncoder().encodeToString(bytes);
}

void main(String[] args) throws Exception {
  var url = URI.create(args[0]);
  var credentials = url.getUserInfo().split(":");
  var settings = new Properties();
  settings.load(new StringReader("""
      name=recorder
      connector.class=io.debezium.connector.postgresql.PostgresConnector
      offset.storage=org.apache.kafka.connect.storage.MemoryOffsetBackingStore
      plugin.name=pgoutput
      slot.drop.on.stop=true
      topic.prefix=bank
      database.dbname=postgres
      schema.name.adjustment.mode=avro
      skipped.operations=none
      """ + String.join("\n", Arrays.copyOfRange(args, 2, args.length))));
  settings.putAll(Map.of("database.hostname", url.getHost(), "database.port", "" + url.getPort(),
      "database.user", credentials[0], "database.password", credentials[1]));
  var keyConverters = createConverters(args[1], true);
  var valueConverters = createConverters(args[1], false);
  var records = new LinkedBlockingQueue<SourceRecord>();
  var jdbcUrl = "jdbc:postgresql://" + url.getHost() + ":" + url.getPort() + "/postgres";
  var scripts = Files.readString(Path.of("changes.sql")).split("-- After the snapshot");
  try (var connection = DriverManager.getConnection(jdbcUrl, credentials[0], credentials[1]);
      var engine = DebeziumEngine.create(Connect.class).using(settings)
          .notifying((events, committer) -> events.forEach(event -> records.add(event.value())))
          .using((success, message, error) -> System.err.println(message)).build()) {
    connection.createStatement().execute(scripts[0]);
    Thread.ofPlatform().daemon().start(engine);
    for (int index = 0; ; index++) {
      var record = Objects.requireNonNull(records.poll(3, TimeUnit.MINUTES), "No change event within 3 minutes");
      if (index == 0) for (var statement : scripts[1].trim().split(";\n")) connection.createStatement().execute(statement);
      var fields = new StringJoiner(",");
      for (int format = 0; format < keyConverters.size(); format++) {
        fields.add(encodeBytes(keyConverters.get(format).fromConnectData(record.topic(), record.keySchema(), record.key())));
        fields.add(encodeBytes(valueConverters.get(format).fromConnectData(record.topic(), record.valueSchema(), record.value())));
      }
      IO.println(fields);
      // The truncate is the last change, and the only one without a key.
      if (record.key() == null) break;
    }
  }
  System.exit(0);
}
