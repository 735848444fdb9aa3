package io.github.kafkawatchdog.internal.support;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every line that the watchdog logs. None can fail its caller. */
public final class WatchdogLog {

    private static final Logger log = LoggerFactory.getLogger("io.github.kafkawatchdog");

    private WatchdogLog() {}

    public static void info(Object who, String message) {
        FaultGuard.run(() -> log.info("{}: {}", who, message));
    }

    public static void warn(Object who, String message) {
        FaultGuard.run(() -> log.warn("{}: {}", who, message));
    }

    public static void event(WatchdogEvent event) {
        FaultGuard.run(() -> {
            if (event instanceof Warning warning) {
                warning(warning);
            } else if (event instanceof Recovery recovery) {
                log.info(
                        "Recovered: {} problem={} lasted={}",
                        recovery.consumer(),
                        recovery.problem().label(),
                        Formats.time(recovery.lasted()));
            } else if (event instanceof Rebalance rebalance) {
                rebalance(rebalance);
            } else if (event instanceof Departure departure) {
                departure(departure);
            }
        });
    }

    private static void warning(Warning warning) {
        log.warn(
                "{}: {} problem={} {} phase={} record={} advice=\"{}\"{}",
                warning.problem() == Problem.SLOW_GAP ? "Poll gap is near its limit" : "Consumer in trouble",
                warning.consumer(),
                warning.problem().label(),
                warning.detail(),
                warning.phase().label(),
                Objects.toString(warning.inHand(), "none"),
                warning.advice(),
                warning.stack().stream()
                        .map(line -> System.lineSeparator() + "\t" + line)
                        .collect(Collectors.joining()));
    }

    private static void rebalance(Rebalance rebalance) {
        Duration out = rebalance.timeOutOfGroup();
        log.info(
                "Rebalanced: {} generation={} duration={} trigger=\"{}\"{} partitions={}",
                rebalance.consumer(),
                rebalance.generation(),
                Formats.time(rebalance.duration()),
                rebalance.trigger(),
                out != null ? " out-of-group=" + Formats.time(out) : "",
                Formats.partitions(rebalance.assignment()));
    }

    private static void departure(Departure departure) {
        String line = "Left the group: %s cause=%s out-of-group=%s partitions=%s uncommitted=%s evidence=\"%s\""
                .formatted(
                        departure.consumer(),
                        departure.cause().label(),
                        Formats.time(departure.timeOutOfGroup()),
                        Formats.partitions(departure.partitions()),
                        Objects.toString(departure.uncommitted(), "unknown"),
                        departure.evidence());
        if (departure.cause() == Cause.GRACEFUL) {
            log.info("{}", line);
        } else {
            log.error("{} advice=\"{}\"", line, departure.advice());
        }
    }
}
