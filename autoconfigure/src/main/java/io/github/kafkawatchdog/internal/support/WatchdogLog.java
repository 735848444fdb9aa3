package io.github.kafkawatchdog.internal.support;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Request;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the watchdog's log. An event's line has a fixed opening to search for, the consumer, what happened in words,
 * and then {@code key=value} fields. Only a stack takes further lines, and a failure to log never reaches the caller.
 */
public final class WatchdogLog {

    private static final Logger log = LoggerFactory.getLogger("io.github.kafkawatchdog");

    private WatchdogLog() {}

    public static void info(Object who, String message) {
        FaultGuard.run(() -> log.info("{}", Formats.oneLine(who + ": " + message)));
    }

    public static void warn(Object who, String message) {
        FaultGuard.run(() -> log.warn("{}", Formats.oneLine(who + ": " + message)));
    }

    public static void event(WatchdogEvent event) {
        FaultGuard.run(() -> {
            if (event instanceof Warning warning) {
                log.warn("{}{}", Formats.oneLine(line(warning)), stack(warning));
            } else if (event instanceof Recovery recovery) {
                log.info("{}", Formats.oneLine(line(recovery)));
            } else if (event instanceof Request request) {
                log.info("{}", Formats.oneLine(line(request)));
            } else if (event instanceof Rebalance rebalance) {
                log.info("{}", Formats.oneLine(line(rebalance)));
            } else if (event instanceof Departure departure && departure.cause() == Cause.GRACEFUL) {
                log.info("{}", Formats.oneLine(line(departure)));
            } else if (event instanceof Departure departure) {
                log.error("{}", Formats.oneLine(line(departure)));
            }
        });
    }

    private static String line(Warning warning) {
        return "%s: %s problem=%s - %s phase=%s record=%s advice=%s runbook=%s"
                .formatted(
                        warning.problem() == Problem.SLOW_GAP ? "Poll gap is near its limit" : "Consumer in trouble",
                        warning.consumer(),
                        warning.problem().label(),
                        warning.detail(),
                        warning.phase().label(),
                        Objects.toString(warning.inHand(), "none"),
                        quoted(warning.advice()),
                        warning.problem().runbook());
    }

    private static String stack(Warning warning) {
        return warning.stack().stream()
                .map(line -> System.lineSeparator() + "\t" + Formats.oneLine(line))
                .collect(Collectors.joining());
    }

    private static String line(Recovery recovery) {
        String state =
                switch (recovery.problem()) {
                    case SLOW_GAP, SLOW_P99, PAST_LIMIT -> "calls poll() in time again";
                    case FALLING_BEHIND -> "is no longer falling behind";
                    case STALLED -> "makes progress again";
                    case UNREACHABLE -> "reaches its group again";
                    case DEAD -> "is consuming again";
                    case OUTAGE -> "is out of its outage";
                    case DELAYED -> "is within max-delay again";
                    case PAUSED -> "is resumed";
                };
        String lasted = Formats.time(recovery.lasted());
        return "Recovered: %s %s, %s after the warning. problem=%s lasted=%s"
                .formatted(
                        recovery.consumer(), state, lasted, recovery.problem().label(), lasted);
    }

    private static String line(Request request) {
        return "Changed through the endpoint: listener=%s group=%s %s consumers=%d by=%s"
                .formatted(
                        request.consumer().listener(),
                        request.consumer().group(),
                        request.change(),
                        request.consumers(),
                        request.by() != null ? quoted(request.by()) : "unknown");
    }

    private static String line(Rebalance rebalance) {
        Duration absence = rebalance.timeOutOfGroup();
        return "Rebalanced: %s %snow owns %s. %s duration=%s%s generation=%d partitions=%s"
                .formatted(
                        rebalance.consumer(),
                        absence != null ? "is back after " + Formats.time(absence) + " out of the group, and " : "",
                        Formats.count(rebalance.assignment().size(), "partition"),
                        trigger(rebalance),
                        Formats.time(rebalance.duration()),
                        absence != null ? " out-of-group=" + Formats.time(absence) : "",
                        rebalance.generation(),
                        Formats.partitions(rebalance.assignment()));
    }

    private static String trigger(Rebalance rebalance) {
        return Formats.isTriggerKnown(rebalance) ? "trigger=" + quoted(rebalance.trigger()) : Formats.UNKNOWN_TRIGGER;
    }

    private static String line(Departure departure) {
        String facts = "Left the group: %s %s.%s cause=%s evidence=%s partitions=%s uncommitted=%s out-of-group=%s"
                .formatted(
                        departure.consumer(),
                        inWords(departure.cause()),
                        repeats(departure),
                        departure.cause().label(),
                        quoted(departure.evidence()),
                        Formats.partitions(departure.partitions()),
                        Objects.toString(departure.uncommitted(), "unknown"),
                        Formats.time(departure.timeOutOfGroup()));
        return departure.cause() == Cause.GRACEFUL
                ? facts
                : "%s (so far; if it returns, its Rebalanced line has the total) advice=%s runbook=%s"
                        .formatted(facts, quoted(departure.advice()), Formats.runbook(departure.cause()));
    }

    private static String inWords(Cause cause) {
        return switch (cause) {
            case POLL_TIMEOUT -> "did not call poll() within max.poll.interval.ms";
            case SESSION_TIMEOUT -> "got no heartbeat through within its session timeout";
            case FENCED -> "was replaced by another instance with the same group.instance.id";
            case REFUSED -> "was not let in, because another instance holds its group.instance.id";
            case KEEP_ALIVE_EXPIRED -> "spent longer in one call than keep-alive allows";
            case GRACEFUL -> "closed or unsubscribed";
            case UNKNOWN -> "is out for none of the usual reasons; the evidence says what is known";
        };
    }

    private static String repeats(Departure departure) {
        Long uncommitted = departure.uncommitted();
        return uncommitted != null && uncommitted > 0
                ? " Up to " + Formats.count(uncommitted, "uncommitted record") + " will be delivered again."
                : "";
    }

    private static String quoted(String text) {
        return '"' + text.replace("\"", "\\\"") + '"';
    }
}
