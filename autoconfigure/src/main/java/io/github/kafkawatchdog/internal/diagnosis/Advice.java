package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.Progress;
import io.github.kafkawatchdog.internal.monitor.SlowCall;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Phase;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What to change, for a slow call, a stall and each cause of departure. */
record Advice(Plan plan) {

    static final String UNREACHABLE =
            "Check that the brokers are up, and that this instance can reach and log in to them.";
    static final String SLOW_P99 =
            "The earlier slow-gap warnings show where the time went. This clears one window after the last slow call.";
    static final String OWN_INSTANCE_ID =
            "Give each running instance its own group.instance.id, and let the old one stop before its successor starts.";
    static final String TRANSACTION = "Shorten the call, or raise transaction.timeout.ms on the producer.";
    static final String CREDENTIALS = "Check the consumer's credentials, and whether they have expired.";

    static String grant(String right) {
        return "Grant the consumer's principal " + right + ".";
    }

    static String deleted(Set<String> topics) {
        return "Topic %s was deleted: create it again, or take it out of the listener's topics."
                .formatted(String.join(", ", topics));
    }

    static String onStall(Progress.Stall stall) {
        return switch (stall.kind()) {
            case NOT_AUTHORIZED -> grant(stall.subject());
            case NOT_AUTHENTICATED -> CREDENTIALS;
            case UNREADABLE ->
                "Wrap the deserializer in ErrorHandlingDeserializer, so that the error handler can recover the record.";
            case POLL_FAILS -> "Find that exception in the log, and fix its cause.";
            case RETRIED -> "Limit the error handler's attempts or the listener's nacks, or add a dead-letter topic.";
            case PAUSED ->
                "Look for a record that the listener does not acknowledge, a batch retry without a last attempt, or a Consumer.pause() without its resume().";
        };
    }

    String on(Cause cause, Phase phase, ConsumerSnapshot.Group group, Progress.@Nullable Stall refusal) {
        return switch (cause) {
            case POLL_TIMEOUT -> onSlow(phase, group, refusal);
            case SESSION_TIMEOUT ->
                "Look for a GC pause, a frozen or throttled container, a network fault, or an interceptor that blocks in onCommit. If such pauses are normal here, raise "
                        + (plan.client().isClassic()
                                ? "session.timeout.ms."
                                : "the broker's group.consumer.session.timeout.ms.");
            case FENCED, REFUSED -> OWN_INSTANCE_ID;
            case KEEP_ALIVE_EXPIRED ->
                "The call is probably hung: give it a timeout. If it is only long, " + longerKeepAlive() + ".";
            case GRACEFUL -> "None needed.";
            case UNKNOWN -> "Search the coordinator's log for this member id; an administrator may have removed it.";
        };
    }

    String onSlow(SlowCall call, ConsumerSnapshot.Group group, Progress.@Nullable Stall refusal) {
        if (call.setting() == SlowCall.Setting.TRANSACTION) {
            return TRANSACTION;
        } else if (call.worker() > 0 && call.phase() == Phase.LISTENER) {
            return "Later records of its key wait for this call. Give it a timeout or, if it must take this long, "
                    + longerKeepAlive() + ".";
        }
        return onSlow(call.phase(), group, refusal);
    }

    private String onSlow(Phase phase, ConsumerSnapshot.Group group, Progress.@Nullable Stall refusal) {
        if (!group.missingTopics().isEmpty()) {
            return deleted(group.missingTopics());
        } else if (refusal != null) {
            return onStall(refusal);
        } else if (phase == Phase.COMMIT && !group.topics().isEmpty()) {
            return "The broker answers heartbeats but does not accept the commit. Check whether topic %s was deleted, and that __consumer_offsets has enough in-sync replicas."
                    .formatted(String.join(" or ", group.topics()));
        }
        return switch (phase) {
            case BACK_OFF ->
                "Shorten the error handler's back-off, or use ContainerPausingBackOffHandler or a retry topic, which keep polling.";
            case COMMIT, POLL -> "The client is waiting for a broker: check the brokers and the network.";
            case REBALANCE_CALLBACK -> "Move the slow work out of the rebalance listener.";
            case DESERIALIZER, INTERCEPTOR ->
                "The %s runs inside poll() or a commit, where the watchdog cannot step in. Give it a timeout, or move its slow work into the listener."
                        .formatted(phase.label());
            case LISTENER -> onSlowListener();
        };
    }

    private String onSlowListener() {
        if (plan.dispatch() == Dispatch.OBSERVED) {
            return "Give slow calls a timeout, and lower max.poll.records"
                    + (plan.settings().observe() ? " or set kafka.watchdog.mode=protect." : ".");
        } else if (!plan.hasWorkers()
                && (plan.traits().batchListener() || !plan.traits().container())) {
            return "Give the calls in the batch a timeout, end the batch in time with Budget.within, %sor lower max.poll.records. If a batch must take this long, or its thread is virtual or only waits for a pool, %s."
                    .formatted(
                            plan.traits().container() && !plan.commitsBypassProxy()
                                    ? "set kafka.watchdog.workers, "
                                    : "",
                            longerKeepAlive());
        }
        return "Give the slow call a timeout or, if it must take this long, " + longerKeepAlive() + ".";
    }

    private String longerKeepAlive() {
        return (plan.settings().keepAlive().isZero() ? "set" : "raise") + " kafka.watchdog.keep-alive";
    }
}
