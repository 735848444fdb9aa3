package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;

/** What to change, for each problem and each cause of departure. */
public record Advice(Plan plan) {

    public String on(Cause cause, Phase phase) {
        return switch (cause) {
            case POLL_TIMEOUT -> (phase.waitsForBroker() ? "" : "Heartbeats were not the problem. ") + onSlow(phase);
            case SESSION_TIMEOUT ->
                "Look for a GC pause, a frozen or throttled container, a network fault, or an interceptor that blocks in onCommit. If such pauses are normal here, raise "
                        + (plan.client().protocol() == ClientSettings.Protocol.CONSUMER
                                ? "the broker's group.consumer.session.timeout.ms."
                                : "session.timeout.ms.");
            case FENCED, REFUSED ->
                "Give each running instance its own group.instance.id, and let the old one stop before its successor starts.";
            case KEEP_ALIVE_EXPIRED ->
                "The call is probably hung: give it a timeout. If it is only long, raise kafka.watchdog.keep-alive.";
            case GRACEFUL -> "None needed.";
            case UNKNOWN -> "Search the coordinator's log for this member id; an administrator may have removed it.";
        };
    }

    String on(Problem problem) {
        return switch (problem) {
            case SLOW_GAP, SLOW_P99, PAST_LIMIT -> onSlow(Phase.LISTENER);
            case FALLING_BEHIND ->
                "A budget adds no capacity. Make a record cheaper, add consumers, or move the slow call behind a staging table.";
            case STALLED ->
                "Give the error handler a last attempt, wrap the deserializer in ErrorHandlingDeserializer, or find the missing ack or resume.";
            case UNREACHABLE -> "Check the brokers, the network and the credentials.";
            case DEAD -> "Fix the cause, whose exception is in the log, and start the consumer again.";
        };
    }

    String onSlow(Phase phase) {
        return switch (phase) {
            case BACK_OFF ->
                "Shorten the error handler's back-off, or use ContainerPausingBackOffHandler or a retry topic, which keep polling.";
            case COMMIT, POLL -> "The client is waiting for a broker: check the brokers and the network.";
            case REBALANCE_CALLBACK -> "Move the slow work out of the rebalance listener.";
            case DESERIALIZER, INTERCEPTOR ->
                "It runs inside poll() or a commit, where no budget reaches: give it a timeout, or move its slow work into the listener.";
            case LISTENER -> onSlowListener();
        };
    }

    private String onSlowListener() {
        if (plan.dispatch() == Dispatch.OBSERVED) {
            return "Give slow calls a timeout, and lower max.poll.records"
                    + (plan.settings().observe() ? " or set kafka.watchdog.mode=protect." : ".");
        }
        return plan.settings().keepAlive().isZero()
                ? "One call is slow: give it a timeout or, if it must take this long, set kafka.watchdog.keep-alive."
                : "One call is slow: give it a timeout or, if it must take this long, raise kafka.watchdog.keep-alive.";
    }
}
