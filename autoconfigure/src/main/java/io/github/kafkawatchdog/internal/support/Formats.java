package io.github.kafkawatchdog.internal.support;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.TopicPartition;

/** How durations and partitions read in logs and health. */
public final class Formats {

    private static final int MOST_PARTITIONS = 24;

    private Formats() {}

    public static String time(Duration duration) {
        return time(duration.toNanos());
    }

    public static String time(long nanos) {
        double millis = nanos / 1e6;
        String number = String.format(Locale.ROOT, "%.1f", millis < 1000 ? millis : millis / 1000);
        return number.replace(".0", "") + (millis < 1000 ? "ms" : "s");
    }

    public static List<TopicPartition> sorted(Collection<TopicPartition> partitions) {
        return partitions.stream()
                .sorted(Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition))
                .toList();
    }

    public static String partitions(List<TopicPartition> partitions) {
        int more = partitions.size() - MOST_PARTITIONS;
        return more <= 0 ? partitions.toString() : partitions.subList(0, MOST_PARTITIONS) + "+" + more;
    }
}
