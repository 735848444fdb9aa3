package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.settings.InvalidValueException;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.Threshold;
import io.github.kafkawatchdog.internal.settings.TypedText;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.function.Function;
import org.springframework.format.datetime.standard.DurationFormatterUtils;

/** One setting's value as someone typed it, and the things that it can mean. */
record RawSetting(String property, String value) {

    private static final String NUMBER = "[+-]?(\\d+\\.?\\d*|\\.\\d+)";
    private static final String DURATIONS = "a duration with its unit, such as 120s, 2m or PT2M";
    private static final Duration LONGEST = Duration.ofDays(365);

    /** The least budget or warn-at. Below it, a poll itself takes longer. */
    private static final Duration LEAST_THRESHOLD = Duration.ofMillis(10);

    private static final double LEAST_SHARE = 0.001;

    /** The least of the other durations. The watchdog looks ten times a second, and would miss a shorter one. */
    private static final Duration LEAST_PERIOD = Duration.ofSeconds(1);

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

    WorkerCount workers() {
        return parsedBy(WorkerCount::parse);
    }

    int maxWorkers() {
        return parsedBy(WorkerCount::parseMax);
    }

    Rate rate() {
        return parsedBy(Rate::parse);
    }

    private <T> T parsedBy(Function<String, T> parser) {
        try {
            return parser.apply(value);
        } catch (InvalidValueException e) {
            throw invalid(e.problem(), e.fix());
        }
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

    /** Zero for none. A bare number is refused at any size: an outage of 1800 is hardly meant as 1.8 s. */
    Duration durationOrNone() {
        if (TypedText.meansNone(value)) {
            return Duration.ZERO;
        }
        String ambiguity = "which could be minutes, seconds or milliseconds";
        String fix = "Write none, or " + DURATIONS + ".";
        if (text().matches(NUMBER) && Double.parseDouble(text()) > 0) {
            throw invalid(ambiguity, fix);
        }
        return duration(LEAST_PERIOD, ambiguity, fix);
    }

    Duration durationOrOff() {
        return TypedText.meansNone(value) || text().matches("0+[a-z]{0,2}")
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

    private String text() {
        return TypedText.normalize(value);
    }

    InvalidSettingException invalid(String problem, String fix) {
        return new InvalidSettingException(property, value, problem, fix);
    }
}
