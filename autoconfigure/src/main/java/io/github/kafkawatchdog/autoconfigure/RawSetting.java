package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Threshold;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** One setting's value as someone typed it, and the things that it can mean. */
record RawSetting(String property, String value) {

    private static final String NUMBER = "[+-]?(\\d+\\.?\\d*|\\.\\d+)";
    private static final String DURATIONS = "a duration with its unit, such as 120s, 2m or PT2M";
    private static final Duration LONGEST = Duration.ofDays(365);

    /** The least budget or warn-at. Below it, a poll itself takes longer. */
    private static final Duration LEAST_THRESHOLD = Duration.ofMillis(10);

    private static final double LEAST_SHARE = 0.001;

    /** The least window or keep-alive. The watchdog looks ten times a second, and would miss a shorter one. */
    private static final Duration LEAST_PERIOD = Duration.ofSeconds(1);

    private static final int MOST_WORKERS = 4096;

    boolean flag() {
        return switch (text()) {
            case "true", "on", "yes", "1" -> true;
            case "false", "off", "no", "0" -> false;
            default -> throw invalid("which is neither true nor false", "Write true or false.");
        };
    }

    boolean observe() {
        return switch (text()) {
            case "observe" -> true;
            case "protect" -> false;
            default ->
                throw invalid(
                        "which is not a mode",
                        "Write protect or observe. To turn the watchdog off, set enabled to false.");
        };
    }

    Condition condition() {
        return Arrays.stream(Condition.values())
                .filter(condition -> condition.name().equalsIgnoreCase(text()))
                .findAny()
                .orElseThrow(() -> invalid("which is not a status of the watchdog's", "Write DOWN, DEGRADED or UP."));
    }

    int workers() {
        String fix = "Write how many calls may run at once, from 1 to " + MOST_WORKERS + ". 1 turns workers off.";
        if (!text().matches("[+-]?\\d+")) {
            throw invalid("which is not a whole number", fix);
        }
        double workers = Double.parseDouble(text());
        if (workers < 1 || workers > MOST_WORKERS) {
            throw invalid(workers < 1 ? "which leaves no thread to call the listener" : "which is over the limit", fix);
        }
        return (int) workers;
    }

    Order order() {
        return Arrays.stream(Order.values())
                .filter(order -> order.label().equals(text()))
                .findAny()
                .orElseThrow(() -> invalid("which is not an order", "Write key, partition or none."));
    }

    Threshold threshold() {
        String fix =
                "Write a share of max.poll.interval.ms between 0 and 100%, such as 40% or 0.4, or " + DURATIONS + ".";
        boolean percent = text().matches(NUMBER + "%");
        if (percent || (text().matches(NUMBER) && Double.parseDouble(text()) < 1)) {
            double share = Double.parseDouble(text().replace("%", "")) / (percent ? 100 : 1);
            if (share <= 0 || share >= 1) {
                throw invalid(share <= 0 ? "which is not above zero" : "which leaves no time before the eviction", fix);
            }
            if (share < LEAST_SHARE) {
                throw invalid(
                        "which is too small to measure", "Write at least " + new Threshold.Share(LEAST_SHARE) + ".");
            }
            return new Threshold.Share(share);
        }
        return new Threshold.Fixed(
                duration(LEAST_THRESHOLD, "which could be a percentage, seconds or milliseconds", fix));
    }

    Duration duration() {
        return duration(LEAST_PERIOD, "which could be seconds or milliseconds", "Write " + DURATIONS + ".");
    }

    /** YAML reads a bare {@code off} as false. */
    Duration durationOrOff() {
        return text().matches("off|false|no|none|0+[a-z]{0,2}")
                ? Duration.ZERO
                : duration(
                        LEAST_PERIOD,
                        "which could be minutes, seconds or milliseconds",
                        "Write off, or the longest call as " + DURATIONS + ".");
    }

    private Duration duration(Duration least, String ambiguity, String fix) {
        String text = text();
        if (text.matches(NUMBER) && Double.parseDouble(text) > 0 && Double.parseDouble(text) <= 1000) {
            throw invalid(ambiguity, fix);
        }
        Duration duration;
        try {
            duration = DurationFormatterUtils.detectAndParse(
                    text.matches("[+-]?p.*") ? text.toUpperCase(Locale.ROOT) : text);
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw invalid("which cannot be read", fix);
        }
        if (duration.isNegative() || duration.isZero() || duration.compareTo(LONGEST) > 0) {
            throw invalid(duration.compareTo(LONGEST) > 0 ? "which is over a year" : "which is not above zero", fix);
        }
        if (duration.compareTo(least) < 0) {
            throw invalid("which is too short to measure", "Write at least " + Formats.time(least) + ".");
        }
        return duration;
    }

    /** Without the spaces around it or before its unit. Those between digits stay, and are refused. */
    private String text() {
        return value.replaceAll("\\h", " ")
                .strip()
                .replaceAll("(?<=\\D) +| +(?=\\D)", "")
                .toLowerCase(Locale.ROOT);
    }

    InvalidSettingException invalid(String problem, String fix) {
        return new InvalidSettingException(property, value, problem, fix);
    }
}
