package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Dispatch;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;

/** How one consumer's records are dispatched, and within what times. Decided from its settings and traits. */
public record Plan(Dispatch dispatch, String why, Settings settings, ClientSettings client, Traits traits) {

    private static final long LONGEST_CUT = Duration.ofSeconds(1).toNanos();

    /** A pod has 30 s to stop. */
    private static final long LONGEST_SLICE = Duration.ofSeconds(10).toNanos();

    /**
     * Adds to {@code warnings} why keep-alive is refused, if it is. Where workers are refused, pass settings {@linkplain
     * SettingsBlock#withoutWorkers without them}.
     */
    public static Plan of(Settings settings, ClientSettings client, Traits traits, List<String> warnings) {
        if (!settings.keepAlive().isZero() && client.commitsInBackground() && !settings.observe()) {
            warnings.add(
                    "keep-alive is refused: under group.protocol=consumer, auto-commit could commit the running call's records. Set enable.auto.commit=false.");
        }
        boolean mayKeepAlive = !settings.observe() && !client.commitsInBackground();
        return of(mayKeepAlive ? settings : settings.withoutKeepAlive(), client, traits);
    }

    private static Plan of(Settings settings, ClientSettings client, Traits traits) {
        if (settings.observe()) {
            return new Plan(Dispatch.OBSERVED, "mode is observe", settings, client, traits);
        }
        if (settings.needsWorkers()) {

            return new Plan(Dispatch.WORKERS, describeWorkers(settings), settings, client, traits);
        }
        if (client.commitsInBackground()) {
            String why = "auto-commit under group.protocol=consumer reads the position from a background thread";
            return ClientSettings.CLIENT_4
                    ? new Plan(Dispatch.SLICED, why, settings, client, traits)
                    : new Plan(Dispatch.OBSERVED, why + ", at any time on client 3.9", settings, client, traits);
        }
        String whyNoCut = traits.whyNoCut();
        return whyNoCut != null
                ? new Plan(Dispatch.SLICED, whyNoCut, settings, client, traits)
                : new Plan(Dispatch.CUT, "a record listener", settings, client, traits);
    }

    private static String describeWorkers(Settings settings) {
        StringJoiner parts = new StringJoiner(", ");
        parts.add((settings.autoWorkers() ? "auto, up to " : "") + Formats.count(settings.workers(), "worker"));
        if (settings.order() != null) {
            parts.add("order=" + settings.order().label());
        }
        if (settings.rate() != null) {
            parts.add("rate=" + settings.rate());
        }
        if (settings.outage() != null) {
            parts.add("outage=" + Formats.time(settings.outage()));
        }
        return parts.toString();
    }

    public Plan slicedBecause(String reason) {
        // Whether a consumer is shared with keep-alive is settled when it is bound.
        return new Plan(Dispatch.SLICED, reason, keepsAlive() ? settings : settings.withoutKeepAlive(), client, traits);
    }

    public boolean hasWorkers() {
        return dispatch == Dispatch.WORKERS;
    }

    public boolean protectsAContainer() {
        return traits.container() && dispatch != Dispatch.OBSERVED;
    }

    /** Whether offsets are committed by the client itself, or by a producer. */
    public boolean commitsBypassProxy() {
        return client.autoCommit() || traits.transactionTimeout() != null;
    }

    public boolean keepsAlive() {
        return (!hasWorkers() && !settings.keepAlive().isZero()) || keepsAliveAutomatically();
    }

    /** No slice can foresee that it will turn slow. A transaction that times out within the interval is lost anyway. */
    public boolean keepsAliveAutomatically() {
        Duration transaction = traits.transactionTimeout();
        return dispatch == Dispatch.SLICED
                && settings.automaticKeepAlive()
                && (transaction == null || transaction.compareTo(client.interval()) > 0);
    }

    /** Whether a slice's commit may land once its lost partition is back. An explicit keep-alive leaves it out. */
    public boolean commitsLate() {
        return dispatch == Dispatch.SLICED && settings.keepAlive().isZero();
    }

    /** A listener cannot tell that it was cut, and a rebalance takes several polls, so cuts come often. */
    public long cutAfter() {
        return Math.min(
                LONGEST_CUT,
                Math.min(settings.budget().toNanos(), client.limitWhileJoining().toNanos()) / 8);
    }

    public long sliceTarget() {
        return Math.min(
                Math.min(LONGEST_SLICE, breakAfter() / 2),
                client.limitWhileJoining().toNanos() / 3);
    }

    /** When a safe break hands back the rest: at the budget, or sooner if the transaction would time out. */
    public long breakAfter() {
        Duration transaction = traits.transactionTimeout();
        long budget = settings.budget().toNanos();
        return transaction != null ? Math.min(budget, transaction.toNanos() / 2) : budget;
    }

    /** How long a rebalance round takes when every member is prompt: the others hear of it at their next heartbeat. */
    public long rebalanceRound() {
        return client.heartbeat().plusSeconds(1).toNanos();
    }
}
