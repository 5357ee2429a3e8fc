import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/** Measures the implementation "java", starting at its first record. */
class Stopwatch {
  static final CountDownLatch PROCESSED = new CountDownLatch(1);
  private static final OperatingSystemMXBean SYSTEM = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
  private static long remainingCount;
  private static long startNanos;
  private static long startCpuNanos;

  static void expect(long records) {
    remainingCount = records;
  }

  /** Only the first call counts. */
  static void start() {
    if (startNanos != 0) return;
    startNanos = System.nanoTime();
    startCpuNanos = SYSTEM.getProcessCpuTime();
  }

  /** Counts an input record. */
  static void count() {
    start();
    if (--remainingCount == 0) PROCESSED.countDown();
  }

  /** Requests a commit after the last record. */
  static void count(ProcessingContext context) {
    if (--remainingCount != 0) return;
    context.commit();
    PROCESSED.countDown();
  }

  static void print() throws IOException {
    double seconds = (System.nanoTime() - startNanos) / 1e9;
    double cpuSeconds = (SYSTEM.getProcessCpuTime() - startCpuNanos) / 1e9;
    String peakKiB = Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1");
    System.out.println("{\"seconds\":" + seconds + ",\"cpuSeconds\":" + cpuSeconds + ",\"peakBytes\":"
        + Long.parseLong(peakKiB) * 1024 + "}");
  }
}
