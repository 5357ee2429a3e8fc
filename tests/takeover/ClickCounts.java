import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowStore;

/**
 * The Java version of click-counts.ts. It runs until its standard input ends.
 * Arguments: brokers, application id, processing guarantee, state directory, input topic, output topic,
 * group protocol.
 */
public final class ClickCounts {
    private static final Duration WINDOW = Duration.ofMinutes(1);

    public static void main(String[] args) throws Exception {
        Properties config = new Properties();
        config.put("bootstrap.servers", args[0]);
        config.put("application.id", args[1]);
        config.put("processing.guarantee", args[2]);
        config.put("state.dir", args[3]);
        config.put("group.protocol", args[6]);
        config.put("commit.interval.ms", 100);
        config.put("transaction.timeout.ms", 60_000);

        KafkaStreams streams = new KafkaStreams(buildTopology(args[4], args[5]), config);
        streams.setUncaughtExceptionHandler(error -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.cleanUp();
        streams.start();
        System.in.readAllBytes();
        streams.close(CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP));
    }

    private static Topology buildTopology(String input, String output) {
        var text = Serdes.String();
        var windows = Stores.persistentWindowStore("per-minute", Duration.ofDays(1), WINDOW, false);
        return new Topology()
            .addSource("in", text.deserializer(), text.deserializer(), input)
            .addProcessor("count", Count::new, "in")
            .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("totals"), text, Serdes.Long()), "count")
            .addStateStore(Stores.windowStoreBuilder(windows, text, Serdes.Long()), "count")
            .addSink("out", output, text.serializer(), text.serializer(), "count");
    }

    private static final class Count extends ContextualProcessor<String, String, String, String> {
        @Override
        public void process(Record<String, String> click) {
            KeyValueStore<String, Long> totals = context().getStateStore("totals");
            WindowStore<String, Long> perMinute = context().getStateStore("per-minute");
            long start = click.timestamp() - click.timestamp() % WINDOW.toMillis();
            boolean reset = click.value().equals("reset");
            long total = reset ? 0 : increment(totals.get(click.key()));
            long inWindow = increment(perMinute.fetch(click.key(), start));
            totals.put(click.key(), reset ? null : total);
            perMinute.put(click.key(), inWindow, start);
            context().forward(click.withValue(total + " " + inWindow + " " + context().currentStreamTimeMs()));
        }

        private static long increment(Long count) {
            return count == null ? 1 : count + 1;
        }
    }
}
