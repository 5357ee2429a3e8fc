import java.util.Properties;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * The application of tests/chaos/worker.ts, on Kafka Streams. Its arguments are its id, the brokers, its state directory, and
 * for the events that affect instances its number of standbys.
 */
public class DrillApplication {
  static class Count extends ContextualProcessor<String, String, String, String> {
    final String storeName;

    Count(String storeName) {
      this.storeName = storeName;
    }

    @Override
    public void process(Record<String, String> record) {
      KeyValueStore<String, Long> counts = context().getStateStore(storeName);
      Long previous = counts.get(record.key());
      long count = previous == null ? 1 : previous + 1;
      counts.put(record.key(), count);
      String reversed = new StringBuilder(record.key()).reverse().toString();
      context().forward(record.withKey(reversed).withValue(record.value() + "," + count));
    }
  }

  static class FullRestores implements StateRestoreListener {
    @Override
    public void onRestoreStart(TopicPartition partition, String store, long from, long to) {
      if (from == 0 && to > 0) System.out.println("full restore");
    }

    @Override
    public void onBatchRestored(TopicPartition partition, String store, long offset, long records) {}

    @Override
    public void onRestoreEnd(TopicPartition partition, String store, long records) {}
  }

  /** Prints what tests/chaos/task-counts.ts reads. Each task has one store. */
  static void reportTaskCounts(KafkaStreams streams) {
    for (String last = ""; ; ) {
      try {
        Thread.sleep(1000);
        var thread = streams.metadataForLocalThreads().iterator().next();
        var lags = streams.allLocalStorePartitionLags();
        long warm = thread.standbyTasks().stream().map(task -> task.taskId())
            .map(id -> lags.get(id.subtopology() == 0 ? "first-counts" : "second-counts").get(id.partition()))
            .filter(lag -> lag.offsetLag() <= 10_000)
            .count();
        String report = "share " + thread.activeTasks().size() + " " + warm;
        if (!report.equals(last)) System.out.println(report);
        last = report;
      } catch (InterruptedException | RuntimeException rebalanceError) {
        // Retry in the next iteration.
      }
    }
  }

  public static void main(String[] args) throws Exception {
    var text = Serdes.String();
    var builder = new StreamsBuilder();
    for (String name : new String[] {"first-counts", "second-counts"}) {
      builder.addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(name), text, Serdes.Long()));
    }
    builder.stream("input", Consumed.with(text, text))
        .process(() -> new Count("first-counts"), "first-counts")
        .repartition(Repartitioned.with(text, text).withName("shuffle"))
        .process(() -> new Count("second-counts"), "second-counts")
        .to("output", Produced.with(text, text));

    var settings = new Properties();
    settings.put("application.id", args[0]);
    settings.put("bootstrap.servers", args[1]);
    settings.put("state.dir", args[2]);
    settings.put("processing.guarantee", "exactly_once_v2");
    boolean movesTasks = args.length > 3;
    if (movesTasks) {
      settings.put("num.standby.replicas", args[3]);
      // The lowest that Java allows. By default a new instance gets its first task after ten minutes.
      settings.put("probing.rebalance.interval.ms", "60000");
      // Java counts tasks, and Millrace's default of 2 counts pairs of them.
      settings.put("max.warmup.replicas", "4");
    }
    var streams = new KafkaStreams(builder.build(), settings);
    streams.setStateListener((state, previous) -> System.out.println("state " + state));
    streams.setGlobalStateRestoreListener(new FullRestores());
    // By default Java stays in the group, and its tasks wait for the session to end.
    var leaving = CloseOptions.groupMembershipOperation(CloseOptions.GroupMembershipOperation.LEAVE_GROUP);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> streams.close(leaving)));
    streams.start();
    if (movesTasks) new Thread(() -> reportTaskCounts(streams)).start();
    // Standard input ends if the drill exits.
    System.in.readAllBytes();
    Runtime.getRuntime().halt(1);
  }
}
