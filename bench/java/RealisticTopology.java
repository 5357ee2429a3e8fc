import com.fasterxml.jackson.databind.JsonNode;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;

/** The workload "realistic", with the operators of bench/streams/realistic/topology.ts. */
class RealisticTopology {
  static Topology of(JsonNode job) {
    String input = job.get("input").asText();
    var text = Serdes.String();
    var orders = new RegistryAvro(job);
    Schema customerSchema = orders.schema.getField("customer").schema().getTypes().getLast();
    var orderSerde = createSerde(orders);
    var builder = new StreamsBuilder();
    var customers = builder.table(input + "-customers", Consumed.with(text, createSerde(new RegistryAvro(job, customerSchema))));
    builder.stream(input + "-orders", Consumed.with(text, orderSerde))
        .peek((_, _) -> Stopwatch.count())
        .selectKey((_, order) -> order.get("customerId").toString())
        .repartition(Repartitioned.with(text, orderSerde))
        .join(customers, (order, customer) -> {
          order.put("customer", customer);
          return order;
        })
        .to(job.get("output").asText(), Produced.with(text, orderSerde));
    customers.toStream().foreach((_, _) -> Stopwatch.count());
    return builder.build();
  }

  private static Serde<GenericRecord> createSerde(RegistryAvro avro) {
    return Serdes.serdeFrom(avro::serialize, (topic, bytes) -> bytes == null ? null : avro.deserialize(topic, bytes));
  }
}
