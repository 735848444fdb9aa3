package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.PausedPolls;
import io.github.kafkawatchdog.internal.offsets.StartOffsetCommitter;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Dispatch;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Makes every poll of the client. Whatever one returns is held before anything else can happen, so no exception loses
 * it. For one thread at a time.
 */
final class ClientPolls<K, V> {

    /** A paused poll may wait for this share of the work before it, so that a rebalance gets its answers. */
    private static final int LINGER_SHARE = 200;

    private static final Duration JOIN_STEP = Duration.ofMillis(20);

    final PausedPolls<K, V> pauses;

    private final HeldRecords<K, V> held;
    private final StartOffsetCommitter startOffsets;
    private final ConsumerContext context;

    private boolean mustNotHold;
    private boolean explained;
    private @Nullable Long joiningSince;
    private long polledPausedAt;

    ClientPolls(
            Consumer<K, V> client, HeldRecords<K, V> held, StartOffsetCommitter startOffsets, ConsumerContext context) {
        this.pauses = new PausedPolls<>(client, context.plan().client());
        this.held = held;
        this.startOffsets = startOffsets;
        this.context = context;
        this.polledPausedAt = context.ticker().nanos();
    }

    /** Fetches while nothing is held. */
    ConsumerRecords<K, V> fetch(Supplier<ConsumerRecords<K, V>> poll) {
        ConsumerRecords<K, V> polled = poll.get();
        hold(polled);
        return polled;
    }

    /** Fetches for the partitions that have nothing held, so that each holds one poll at most. */
    void fetchOthers(Supplier<ConsumerRecords<K, V>> poll) {
        alignIfAutoCommit();
        pauses.pollExcept(held.partitions(), () -> hold(poll.get()));
    }

    /** Restarts the client's clock and answers a rebalance, without fetching. */
    void pollPaused(Duration timeout) {
        alignIfAutoCommit();
        pauses.poll(timeout, this::hold);
        polledPausedAt = context.ticker().nanos();
    }

    /**
     * Whether a fresh slice must wait for {@link #stayInGroup}. Under {@code group.protocol=consumer} a fetch can return
     * while the broker is timing a revocation. Automatic keep-alive cannot see that, and would poll too late.
     */
    boolean mayOweARevocation() {
        Plan plan = context.plan();
        return !plan.client().isClassic()
                && plan.keepsAliveAutomatically()
                && !mustNotHold
                && (context.joins().isJoining() || context.ticker().nanos() - polledPausedAt >= plan.cutAfter());
    }

    /** Polls paused after so many nanoseconds of work, and returns whether held records may go out now. */
    boolean stayInGroup(long work, Duration timeout) {
        long start = context.ticker().nanos();
        pollPaused(Collections.min(List.of(Duration.ofNanos(work / LINGER_SHARE), timeout)));
        // A slice would hold up each step of a rebalance, so a prompt one is seen through first.
        while (context.plan().dispatch() == Dispatch.SLICED && isJoiningPromptly() && held.count() > 0) {
            if (Duration.ofNanos(context.ticker().nanos() - start).compareTo(timeout) >= 0) {
                return false;
            }
            pollPaused(JOIN_STEP);
        }
        return true;
    }

    private boolean isJoiningPromptly() {
        if (!context.joins().checkJoining()) {
            joiningSince = null;
            return false;
        }
        long now = context.ticker().nanos();
        long since = Objects.requireNonNullElse(joiningSince, now);
        joiningSince = since;
        return now - since < context.plan().rebalanceRound();
    }

    /** The user's assigned callback has returned. */
    void assigned(Collection<TopicPartition> partitions) {
        joiningSince = null;
        pauses.assigned(partitions);
    }

    /** Auto-commit reads the client's own positions: in its polls, at an assignment by hand, and at close. */
    void alignIfAutoCommit() {
        if (context.plan().client().autoCommit()) {
            held.alignClient();
        }
    }

    private void hold(@Nullable ConsumerRecords<K, V> polled) {
        if (polled == null || polled.isEmpty()) { // a mocked client returns null
            return;
        }
        held.add(polled);
        if (context.plan().dispatch() != Dispatch.OBSERVED && !startOffsets.makeResumable(polled.partitions())) {
            mustNotHold = true;
            explainOnce();
        }
        context.observer().fetched(polled);
    }

    private void explainOnce() {
        if (!explained) {
            explained = true;
            context.observer()
                    .notice(
                            "A poll goes out whole, as without the watchdog, while the group has no committed offset for"
                                    + " one of its partitions: under this auto.offset.reset, a restart would skip any records held back.");
        }
    }

    /** Returns, once, whether a restart would skip some of the records fetched since the last call. */
    boolean mustDeliverAll() {
        boolean all = mustNotHold;
        mustNotHold = false;
        return all;
    }
}
