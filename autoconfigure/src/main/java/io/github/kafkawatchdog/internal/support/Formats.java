package io.github.kafkawatchdog.internal.support;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.report.Labelled;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;

/** How durations, partitions and text are written in logs, health and the endpoint. */
public final class Formats {

    /** Stands in for a rebalance's trigger of {@code unknown}, which reads like a fault and is the usual case. */
    public static final String UNKNOWN_TRIGGER =
            "The group began this rebalance, most often because a member joined or left; Kafka does not say why.";

    private static final int MOST_PARTITIONS = 24;

    /** Control characters, Unicode's line and paragraph separators, and the marks that reverse the text after them. */
    private static final Pattern UNPRINTABLE =
            Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]");

    private Formats() {}

    public static String time(Duration duration) {
        return time(duration.toNanos());
    }

    public static String time(long nanos) {
        double millis = nanos / 1e6;
        String number = String.format(Locale.ROOT, "%.1f", millis < 1000 ? millis : millis / 1000);
        return number.replace(".0", "") + (millis < 1000 ? "ms" : "s");
    }

    /** For an estimate, which may be of hours: "45s", "52 minutes" or "3 hours". */
    public static String roughly(Duration duration) {
        if (duration.toMinutes() < 2) {
            return time(duration);
        }
        return duration.toHours() < 3
                ? count(duration.plusSeconds(30).toMinutes(), "minute")
                : count(duration.plusMinutes(30).toHours(), "hour");
    }

    /** Spells a constant as {@link Labelled} does. */
    public static String label(Enum<?> constant) {
        Labelled labelled = constant::name;
        return labelled.label();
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

    /** Returns "1 consumer" or "2 consumers". */
    public static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** Adds the full stop, unless it is there. */
    public static String sentence(String text) {
        return text.endsWith(".") ? text : text + ".";
    }

    public static boolean isTriggerKnown(Rebalance rebalance) {
        return !rebalance.trigger().equals("unknown");
    }

    public static String runbook(Cause cause) {
        return "docs/runbook.md#" + cause.label();
    }

    /** Escapes, as Java source would, whatever could split a log line or change how a terminal shows it. */
    static String oneLine(String text) {
        return UNPRINTABLE
                .matcher(text)
                .replaceAll(
                        found -> Matcher.quoteReplacement(escape(found.group().charAt(0))));
    }

    private static String escape(char unprintable) {
        return switch (unprintable) {
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> "\\u%04x".formatted((int) unprintable);
        };
    }
}
