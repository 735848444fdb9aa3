package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Dispatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds settings that are legal but do not fit together. */
public final class SettingsCheck {

    private SettingsCheck() {}

    /** Returns what is amiss with one consumer's settings. */
    public static List<String> atStart(Plan plan) {
        List<String> warnings = new ArrayList<>();
        ClientSettings client = plan.client();
        Settings settings = plan.settings();
        boolean classic = client.protocol() != ClientSettings.Protocol.CONSUMER;
        if (classic && client.heartbeat().multipliedBy(3).compareTo(client.session()) > 0) {
            warnings.add(
                    "heartbeat.interval.ms=%d is above a third of session.timeout.ms=%d, so two lost heartbeats can end the session. Set heartbeat.interval.ms to %d or less."
                            .formatted(
                                    client.heartbeat().toMillis(),
                                    client.session().toMillis(),
                                    client.session().toMillis() / 3));
        }
        if (settings.budget().multipliedBy(2).compareTo(client.interval()) > 0) {
            warnings.add(
                    "kafka.watchdog.budget=%s is above half of max.poll.interval.ms=%d, which leaves only %s for the last record before a poll. Set it to 50%% or less."
                            .formatted(
                                    Formats.time(settings.budget()),
                                    client.interval().toMillis(),
                                    Formats.time(client.interval().minus(settings.budget()))));
        }
        Duration transaction = plan.traits().transactionTimeout();
        boolean keepAlive = !settings.keepAlive().isZero();
        Duration longest = keepAlive ? settings.keepAlive() : settings.budget();
        if (transaction != null && transaction.compareTo(longest) < 0) {
            warnings.add(
                    "transaction.timeout.ms=%d is shorter than %s=%s, so the broker would abort a call's transaction while the watchdog still allows the call. Raise transaction.timeout.ms on the producer, or lower kafka.watchdog.%2$s."
                            .formatted(
                                    transaction.toMillis(),
                                    keepAlive ? "keep-alive" : "budget",
                                    Formats.time(longest)));
        }
        return warnings;
    }

    /** Returns a remark if a full poll would take over half the interval and fewer records would not. */
    static @Nullable String onCost(String listener, Plan plan, long recordCost, long fixedCost) {
        ClientSettings client = plan.client();
        long half = client.interval().toNanos() / 2;
        long fullPoll = fixedCost + recordCost * client.maxPollRecords();
        if (fullPoll <= half || fixedCost + recordCost > half) {
            return null;
        }
        return "Listener %s takes %s a record, so a poll of %d takes %s of the %s allowed (max.poll.interval.ms). %s max.poll.records to %d or less."
                .formatted(
                        listener,
                        Formats.time(recordCost),
                        client.maxPollRecords(),
                        Formats.time(fullPoll),
                        Formats.time(client.interval()),
                        plan.dispatch() == Dispatch.OBSERVED
                                ? "Set"
                                : "The watchdog polls in between, so nothing needs to change. Without it, you would have to set",
                        (half - fixedCost) / recordCost);
    }
}
