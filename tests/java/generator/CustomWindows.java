import java.time.*;
import java.time.temporal.TemporalAdjusters;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.streams.kstream.Windows;
import org.apache.kafka.streams.kstream.internals.TimeWindow;

/** What a Java user writes for the windows that Millrace has built in. */
final class CustomWindows {
    /** Hopping windows that start at an offset from the multiples of their advance. */
    static final class Offset extends Windows<TimeWindow> {
        private final DslCase dslCase;

        Offset(DslCase dslCase) {
            this.dslCase = dslCase;
        }

        public Map<Long, TimeWindow> windowsFor(long timestamp) {
            Map<Long, TimeWindow> windows = new TreeMap<>();
            for (long start = Math.max(0, timestamp - size() + 1); start <= timestamp; start++) {
                if (Math.floorMod(start - dslCase.number("offset"), dslCase.number("advance")) != 0) continue;
                windows.put(start, new TimeWindow(start, start + size()));
            }
            return windows;
        }

        public long size() {
            return dslCase.number("size");
        }

        public long gracePeriodMs() {
            return dslCase.number("grace");
        }
    }

    /** Days, weeks from Monday, or months, by java.time. */
    static final class Calendar extends Windows<TimeWindow> {
        private final DslCase dslCase;

        Calendar(DslCase dslCase) {
            this.dslCase = dslCase;
        }

        public Map<Long, TimeWindow> windowsFor(long timestamp) {
            ZoneId zone = ZoneId.of(dslCase.text("zone"));
            LocalDate day = Instant.ofEpochMilli(timestamp).atZone(zone).toLocalDate();
            LocalDate first = switch (dslCase.text("unit")) {
                case "days" -> day;
                case "weeks" -> day.with(TemporalAdjusters.previousOrSame(DayOfWeek.MONDAY));
                default -> day.withDayOfMonth(1);
            };
            LocalDate next = first.plus(1, java.time.temporal.ChronoUnit.valueOf(dslCase.text("unit").toUpperCase()));
            long start = first.atStartOfDay(zone).toInstant().toEpochMilli();
            return Map.of(start, new TimeWindow(start, next.atStartOfDay(zone).toInstant().toEpochMilli()));
        }

        /** No window is longer, so the store keeps each until it closes. */
        public long size() {
            return Duration.ofDays(32).toMillis();
        }

        public long gracePeriodMs() {
            return dslCase.number("grace");
        }
    }
}
