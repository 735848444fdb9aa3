package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Request;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.support.Formats;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** An event of the history as the endpoint shows it. */
final class EventViews {

    /** A frame may start with its class loader and module, each followed by a slash. */
    private static final Pattern FRAMEWORK_FRAME = Pattern.compile(
            "at ([^/(]*/)*(org\\.springframework|org\\.apache\\.kafka|io\\.micrometer|java|jdk|sun)\\..*");

    private EventViews() {}

    static Map<String, Object> full(WatchdogEvent event) {
        return of(event, UnaryOperator.identity());
    }

    /** Leaves out most framework frames of a stack, which would be most of the page that lists every listener. */
    static Map<String, Object> withShortStack(WatchdogEvent event) {
        return of(event, EventViews::shorten);
    }

    private static Map<String, Object> of(WatchdogEvent event, UnaryOperator<List<String>> stack) {
        View view = View.of(event.consumer())
                .text("at", event.at())
                .with("type", event.getClass().getSimpleName().toLowerCase(Locale.ROOT));
        if (event instanceof Warning warning) {
            view.label("problem", warning.problem())
                    .with("detail", warning.detail())
                    .label("phase", warning.phase())
                    .text("record", warning.inHand())
                    .with("advice", warning.advice())
                    .with("runbook", warning.problem().runbook())
                    .with("stack", stack.apply(warning.stack()));
        } else if (event instanceof Recovery recovery) {
            view.label("problem", recovery.problem()).millis("lastedMs", recovery.lasted());
        } else if (event instanceof Request request) {
            view.with("change", request.change()).with("by", request.by()).with("consumers", request.consumers());
        } else if (event instanceof Rebalance rebalance) {
            view.millis("durationMs", rebalance.duration())
                    .with("trigger", rebalance.trigger())
                    .with("note", Formats.isTriggerKnown(rebalance) ? null : Formats.UNKNOWN_TRIGGER)
                    .with("generation", rebalance.generation())
                    .texts("assignment", rebalance.assignment())
                    .millis("outOfGroupMs", rebalance.timeOutOfGroup());
        } else if (event instanceof Departure departure) {
            view.label("cause", departure.cause())
                    .with("evidence", departure.evidence())
                    .with("advice", departure.advice())
                    .with("runbook", Formats.runbook(departure.cause()))
                    .millis("outOfGroupMs", departure.timeOutOfGroup())
                    .texts("partitions", departure.partitions())
                    .with("uncommitted", departure.uncommitted());
        }
        return view.toMap();
    }

    /** Keeps the application's frames. Of a run of framework frames, keeps only the first and the last. */
    private static List<String> shorten(List<String> stack) {
        List<String> kept = new ArrayList<>();
        int start = 0;
        while (start < stack.size()) {
            int end = start;
            while (end < stack.size() && FRAMEWORK_FRAME.matcher(stack.get(end)).matches()) {
                end++;
            }
            kept.add(stack.get(start));
            if (end - start > 3) {
                kept.add("... " + (end - start - 2) + " framework frames");
                start = end - 1;
            } else {
                start++;
            }
        }
        return kept;
    }
}
