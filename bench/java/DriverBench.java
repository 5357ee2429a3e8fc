import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Java's side of bench/driver.ts. Arguments: rounds, records, keys. Prints each round's milliseconds and checksum. */
public final class DriverBench {
    public static void main(String[] args) {
        for (int round = 0; round < Integer.parseInt(args[0]); round++) {
            long start = System.nanoTime();
            long checksum = runTest(Integer.parseInt(args[1]), Integer.parseInt(args[2]));
            System.out.println((System.nanoTime() - start) / 1e6 + " " + checksum);
        }
    }

    private static long runTest(int records, int keys) {
        var text = Serdes.String();
        var number = Serdes.Long();
        Topology topology = new Topology()
            .addSource("source", text.deserializer(), number.deserializer(), "in")
            .addProcessor("sum", Sum::new, "source")
            .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("totals"), text, number), "sum")
            .addSink("sink", "out", text.serializer(), number.serializer(), "sum");
        try (var driver = new TopologyTestDriver(topology, new Properties())) {
            var input = driver.createInputTopic("in", text.serializer(), number.serializer());
            for (long i = 0; i < records; i++) input.pipeInput("key-" + i % keys, i, i);
            var output = driver.createOutputTopic("out", text.deserializer(), number.deserializer());
            return output.readValuesToList().stream().mapToLong(Long::longValue).sum();
        }
    }

    private static final class Sum extends ContextualProcessor<String, Long, String, Long> {
        @Override
        public void process(Record<String, Long> record) {
            KeyValueStore<String, Long> totals = context().getStateStore("totals");
            Long previous = totals.get(record.key());
            long total = (previous == null ? 0 : previous) + record.value();
            totals.put(record.key(), total);
            context().forward(record.withValue(total));
        }
    }
}
