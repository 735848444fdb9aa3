package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.PausedPolls;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.report.Dispatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a client and the code that polls it, and hands out each client poll a part at a time.
 *
 * <p>Whatever the client returns goes into {@link HeldRecords} before anything else can happen, so no exception loses it.
 * Between two parts the client is polled with its partitions paused. Every call that reads or moves a position passes
 * through here, so that to the caller, held records look as if they had never been fetched.
 *
 * <p>Like the client, this class is for one thread at a time.
 */
public final class Dispatcher<K, V> {

    /** A paused poll may wait for this share of the work before it, so that a rebalance gets its answers. */
    private static final int LINGER_SHARE = 200;

    /** While the group rebalances, cuts come this many times as often. */
    private static final int HURRY = 10;

    /** What the dispatcher needs from its surroundings. Neither method may throw. */
    public interface Host {
        /** Whether the member is known to have a join in flight. */
        boolean isJoining();

        /** The batch ends before the client's poll does, so the caller's next poll is an extra one. */
        void cut();
    }

    private final Consumer<K, V> client;
    private final Plan plan;
    private final Ticker ticker;
    private final Host host;
    private final Runnable onCut;
    private final HeldRecords<K, V> held;
    private final PausedPolls<K, V> pausedPolls;
    private final Slicer<K, V> slicer;

    private volatile Dispatch dispatch;
    private @Nullable Batch<K, V> batch;
    private boolean mustRewind;
    private boolean joining;
    private long joiningSince;

    public Dispatcher(Consumer<K, V> client, Plan plan, Ticker ticker, Host host) {
        this.client = client;
        this.plan = plan;
        this.ticker = ticker;
        this.host = host;
        this.onCut = host::cut;
        this.held = new HeldRecords<>(client);
        this.pausedPolls = new PausedPolls<>(client, plan.client());
        this.slicer = new Slicer<>(plan, held, ticker, onCut);
        this.dispatch = plan.dispatch();
    }

    /**
     * Ends the batch that is out, and returns how many records it came to. Call it before each {@link #poll}.
     *
     * @param work the time that the caller has worked since the last poll
     * @param overran whether the gap passed its limit, so that another member may own the held records
     */
    public int endBatch(long work, boolean overran) {
        int count = seal(false);
        slicer.worked(count, work);
        mustRewind |= overran;
        slicer.alignIfCommitsInBackground();
        held.prune();
        return count;
    }

    /** Polls like the client. {@code work} is as for {@link #endBatch}. */
    public ConsumerRecords<K, V> poll(Duration timeout, long work) {
        pausedPolls.resume();
        if (mustRewind) {
            held.rewind();
            mustRewind = false;
        }
        Duration linger = Duration.ofNanos(work / LINGER_SHARE);
        if (held.count() > 0) {
            Set<TopicPartition> paused = client.paused();
            if (held.anyOutside(paused)) {
                if (!stayInGroup(linger, timeout)) {
                    return ConsumerRecords.empty();
                }
                if (held.count() > 0) {
                    return serve(client.paused(), null);
                }
            } else if (paused.containsAll(client.assignment())) {
                pollPaused(timeout);
                return serve(client.paused(), null);
            } else {
                // Only paused partitions have records here. They go back, so that the others can be fetched.
                held.rewind();
            }
        } else if (needsOwnPoll(work)) {
            pollPaused(Duration.ZERO);
            if (held.count() > 0) {
                return serve(client.paused(), null);
            }
        }
        return fetch(timeout);
    }

    /** Under {@code group.protocol=consumer}, a poll that is served from the buffer may not restart the clock. */
    private boolean needsOwnPoll(long work) {
        return dispatch != Dispatch.OBSERVED
                && plan.client().protocol() == ClientSettings.Protocol.CONSUMER
                && work >= plan.cutAfter();
    }

    /** Polls paused, and returns whether records may go out now. */
    private boolean stayInGroup(Duration linger, Duration timeout) {
        long start = ticker.nanos();
        pollPaused(linger.compareTo(timeout) < 0 ? linger : timeout);
        // A slice would hold up each step of a rebalance, so a prompt one is seen through first.
        while (dispatch == Dispatch.SLICED && isJoiningPromptly() && held.count() > 0) {
            if (Duration.ofNanos(ticker.nanos() - start).compareTo(timeout) >= 0) {
                return false;
            }
            pollPaused(Duration.ofMillis(20));
        }
        return true;
    }

    private boolean isJoiningPromptly() {
        boolean was = joining;
        joining = host.isJoining();
        if (joining && !was) {
            joiningSince = ticker.nanos();
        }
        return joining && ticker.nanos() - joiningSince < plan.rebalanceRound();
    }

    private void pollPaused(Duration timeout) {
        alignIfAutoCommit();
        pausedPolls.poll(timeout, this::take);
    }

    private ConsumerRecords<K, V> fetch(Duration timeout) {
        boolean fresh = held.count() == 0;
        alignIfAutoCommit();
        held.prune();
        ConsumerRecords<K, V> polled = client.poll(timeout);
        take(polled);
        if (held.count() == 0) {
            return polled;
        }
        return serve(fresh ? Set.of() : client.paused(), polled);
    }

    private void take(@Nullable ConsumerRecords<K, V> polled) {
        if (polled != null && !polled.isEmpty()) { // a mocked client returns null
            held.add(polled);
        }
    }

    private ConsumerRecords<K, V> serve(Set<TopicPartition> paused, @Nullable ConsumerRecords<K, V> polled) {
        List<Batch.Part<K, V>> parts = new ArrayList<>(held.runs().size());
        for (PartitionRecords<K, V> run : held.runs()) {
            if (run.held() > 0 && !paused.contains(run.partition)) {
                parts.add(new Batch.Part<>(run));
            }
        }
        if (parts.isEmpty()) {
            return ConsumerRecords.empty();
        }
        if (dispatch == Dispatch.CUT) {
            long cutAfter = host.isJoining() ? plan.cutAfter() / HURRY : plan.cutAfter();
            batch = new CutBatch<>(parts, polled, ticker, cutAfter, onCut);
        } else {
            batch = dispatch == Dispatch.OBSERVED ? Slicer.whole(parts, polled) : slicer.slice(parts, polled);
        }
        return batch;
    }

    private int seal(boolean stopping) {
        Batch<K, V> ended = batch;
        if (ended == null) {
            return 0;
        }
        batch = null;
        if (ended instanceof Slice<K, V> slice && plan.traits().container() && dispatch != Dispatch.OBSERVED) {
            slice.takeBackIfAbandoned(stopping);
        }
        ended.sealed = true;
        if (ended instanceof CutBatch<K, V> cut && cut.wasListed()) {
            dispatch = Dispatch.SLICED;
        }
        return ended.size();
    }

    /** Auto-commit reads the client's own positions, in its polls and at close. */
    private void alignIfAutoCommit() {
        if (plan.client().autoCommit()) {
            held.alignClient();
        }
    }

    public Dispatch dispatch() {
        return dispatch;
    }

    public int held() {
        return held.count();
    }

    public long fixedCost() {
        return slicer.fixedCost();
    }

    /** Returns the partition's position if it is not the client's own. */
    public @Nullable OffsetAndMetadata position(TopicPartition partition) {
        return held.position(partition);
    }

    /** Returns what to commit in place of {@code offsets}. Null, in and out, stands for the client's own positions. */
    public @Nullable Map<TopicPartition, OffsetAndMetadata> toCommit(
            @Nullable Map<TopicPartition, OffsetAndMetadata> offsets) {
        return offsets == null
                ? held.positions()
                : held.handedBack.clamp(offsets, batch instanceof Slice<K, V> out ? out : null);
    }

    /** The caller's seek has succeeded. The other partitions are rewound too, so that the sought one comes next. */
    public void sought(Collection<TopicPartition> partitions) {
        if (dispatch == Dispatch.OBSERVED) {
            return;
        }
        for (TopicPartition partition : partitions) {
            if (held.sought(partition)) {
                mustRewind = true;
                slicer.sought();
            }
        }
    }

    public void pausedOrResumed(Collection<TopicPartition> partitions, boolean paused) {
        pausedPolls.disown(partitions);
        slicer.paused(paused);
    }

    public Set<TopicPartition> paused() {
        return pausedPolls.pausedByOthers();
    }

    /** The user's assigned callback has returned. */
    public void assigned(Collection<TopicPartition> partitions) {
        joining = false;
        pausedPolls.assigned(partitions);
    }

    /** The user's revoked or lost callback has returned. */
    public void givenUp(Collection<TopicPartition> partitions) {
        held.givenUp(partitions);
    }

    /** The subscription or the assignment is about to change. */
    public void rewind() {
        held.rewind();
    }

    /** The consumer is about to unsubscribe or close. Its callbacks may still commit or ask for positions. */
    public void leaving() {
        seal(true);
        alignIfAutoCommit();
    }

    /** Polls paused on the way out, to finish a rebalance. */
    public void pollWhileLeaving(Duration timeout) {
        pollPaused(timeout);
    }

    public void left() {
        held.clear();
    }
}
