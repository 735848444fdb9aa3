package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ObservedBatch;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.internal.offsets.RememberedWork;
import io.github.kafkawatchdog.internal.offsets.StartOffsetCommitter;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.InHand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Stands between a client and the code that polls it, and delivers each client poll a part at a time.
 *
 * <p>Between two parts the client is polled with its partitions paused. This class decides which records go out and
 * when, and tells {@link OffsetTracker}; what that means for positions and commits is the tracker's to say.
 *
 * <p>Like the client, this class is for one thread at a time.
 */
public final class Dispatcher<K, V> {

    /** While the group rebalances, cuts come this many times as often. */
    private static final int CUT_DIVISOR_WHILE_JOINING = 10;

    private final Consumer<K, V> client;
    private final OffsetTracker offsets;

    private final ConsumerContext context;
    private final HeldRecords<K, V> held;
    private final RetryOrder retries = new RetryOrder();
    private final ClientPolls<K, V> polls;
    private final HandBacks handBacks;
    private final Slicer<K, V> slicer;
    private final Seeks seeks;
    private final Runnable onCut = this::cut;

    private volatile @Nullable Batch<K, V> batch;
    private volatile int heldCount;
    private boolean mustRewind;

    public Dispatcher(
            Consumer<K, V> client,
            OffsetTracker offsets,
            StartOffsetCommitter startOffsets,
            RememberedWork remembered,
            ConsumerContext context) {
        this.client = client;
        this.offsets = offsets;

        this.context = context;
        this.held = new HeldRecords<>(client, offsets, remembered);
        this.polls = new ClientPolls<>(client, held, startOffsets, context);
        this.handBacks = new HandBacks(offsets, context, onCut);
        this.slicer = new Slicer<>(context, handBacks);
        this.seeks = new Seeks(client, offsets, held, retries, slicer, context.observer());
    }

    /**
     * Ends the batch that is out. Call it before each {@link #poll}.
     *
     * @param work the time that the caller has worked since the last poll
     * @param overran whether the gap passed its limit, so that another member may own the held records
     */
    public void endBatch(long work, boolean overran) {
        mustRewind |= overran;
        Batch<K, V> ended = batch;
        slicer.worked(seal(false), work);
        if (ended instanceof Slice<K, V> slice) {
            slicer.remember(slice, work, overran);
        }
        // A loop may poll only to get its partitions, and then seek.
        seeks.applyWaiting(
                !context.plan().traits().container() && ended instanceof Slice<K, V> slice && !slice.wasRead());
        offsets.finished();
        heldCount = held.count();
        alignIfCommitsInBackground();
        held.prune();
    }

    /**
     * Polls like the client. {@code work} is as for {@link #endBatch}.
     *
     * @param fetch polls the client in the way that the caller did
     */
    public ConsumerRecords<K, V> poll(Duration timeout, long work, Function<Duration, ConsumerRecords<K, V>> fetch) {
        try {
            polls.pauses.resume();
            if (mustRewind) {
                held.rewind();
                mustRewind = false;
            }
            if (held.count() == 0 && needsOwnPoll(work)) {
                polls.pollPaused(Duration.ZERO);
            }
            return held.count() > 0 ? pollWhileHolding(timeout, work, fetch) : fetchAfresh(timeout, fetch);
        } finally {
            heldCount = held.count();
        }
    }

    /** Under {@code group.protocol=consumer}, a poll that is served from the buffer may not restart the clock. */
    private boolean needsOwnPoll(long work) {
        Plan plan = context.plan();
        return plan.dispatch() != Dispatch.OBSERVED && !plan.client().isClassic() && work >= plan.cutAfter();
    }

    private ConsumerRecords<K, V> fetchAfresh(Duration timeout, Function<Duration, ConsumerRecords<K, V>> fetch) {
        ConsumerRecords<K, V> polled = polls.fetch(() -> fetch.apply(timeout));
        if (held.count() == 0) {
            // A mocked client returns null. Any records here are those that workers have finished.
            return polled == null || polled.isEmpty() ? polled : ConsumerRecords.empty();
        }
        if (polls.mayOweARevocation()) {
            return polls.stayInGroup(0, timeout) ? serve(client.paused(), null, false) : ConsumerRecords.empty();
        }

        ConsumerRecords<K, V> served = serve(Set.of(), polled, false);
        return context.plan().dispatch() == Dispatch.OBSERVED ? new ObservedBatch<>(polled) : served;
    }

    private ConsumerRecords<K, V> pollWhileHolding(
            Duration timeout, long work, Function<Duration, ConsumerRecords<K, V>> fetch) {
        Set<TopicPartition> paused = client.paused();
        boolean ready = held.anyOutside(paused);
        if (ready && Thread.currentThread().isInterrupted()) {
            // The client would throw. Without the watchdog, these records would have gone out before this poll.
            return serve(paused, null, true);
        }
        Duration wait = ready ? retries.timeToWait(held, paused, context.ticker()) : timeout;
        if (ready && wait.isZero()) {
            return polls.stayInGroup(work, timeout) ? serve(client.paused(), null, false) : ConsumerRecords.empty();
        }
        // What is held cannot go out yet. It stays, since the broker may not have it any more, and the rest is fetched.
        polls.fetchOthers(() -> fetch.apply(Collections.min(List.of(wait, timeout))));
        paused = client.paused();
        return retries.timeToWait(held, paused, context.ticker()).isZero()
                ? serve(paused, null, false)
                : ConsumerRecords.empty();
    }

    /** Restarts the client's clock and answers a rebalance, without fetching. */
    public void pollPaused(Duration timeout) {
        polls.pollPaused(timeout);
    }

    private ConsumerRecords<K, V> serve(
            Set<TopicPartition> paused, @Nullable ConsumerRecords<K, V> polled, boolean all) {
        List<Batch.Part<K, V>> parts = new ArrayList<>(held.all().size());
        for (PartitionRecords<K, V> records : held.all()) {
            if (records.held() > 0 && !paused.contains(records.partition)) {
                parts.add(new Batch.Part<>(records));
            }
        }
        if (parts.isEmpty()) {
            return ConsumerRecords.empty();
        }
        retries.arrange(parts);
        Plan plan = context.plan();
        boolean mustDeliverAll = polls.mustDeliverAll();
        boolean whole = mustDeliverAll || all || plan.dispatch() == Dispatch.OBSERVED;
        Batch<K, V> served;
        if (plan.dispatch() == Dispatch.CUT && !whole) {
            long cutAfter =
                    context.joins().checkJoining() ? plan.cutAfter() / CUT_DIVISOR_WHILE_JOINING : plan.cutAfter();
            served = new CutBatch<>(parts, polled, context.ticker(), cutAfter, onCut);
        } else {
            // Only what was held before this poll can add up to more than one poll.
            int most = mustDeliverAll || polled != null
                    ? Integer.MAX_VALUE
                    : plan.client().maxPollRecords();
            served = slice(parts, polled, whole, most);
        }
        batch = served;
        return served;
    }

    private Slice<K, V> slice(
            List<Batch.Part<K, V>> parts, @Nullable ConsumerRecords<K, V> polled, boolean whole, int most) {
        Slice<K, V> slice = whole ? slicer.whole(parts, polled, most) : slicer.slice(parts, polled);
        slice.reportTo(offsets);
        try {
            alignIfCommitsInBackground();
        } catch (RuntimeException seekFailed) {
            // The client may commit its position at any moment now, so all that it covers has to go out.
            slice = slicer.whole(parts, polled, Integer.MAX_VALUE);
            slice.reportTo(offsets);
        }
        handBacks.offer(slice, !whole);
        if (!whole && held.count() > 0) {
            cut();
        }
        return slice;
    }

    private void cut() {
        context.owner().skipIdle(true);
        context.observer().cut();
    }

    /** Returns how many records the batch came to. */
    private int seal(boolean stopping) {
        context.owner().skipIdle(false);
        Batch<K, V> ended = batch;
        if (ended == null) {
            return 0;
        }
        ended.reportTo(offsets);
        batch = null;
        if (ended instanceof Slice<K, V> slice && context.plan().protectsAContainer() && slice.wasAbandoned(stopping)) {
            slice.parts.stream()
                    .filter(part -> !part.source.released)
                    .forEach(part -> slice.takeBack(part, part.from, offsets));
        }
        ended.sealed = true;
        if (ended instanceof CutBatch<K, V> cut && cut.wasListed()) {
            context.changePlan(context.plan().slicedBecause("something reads its batches as lists"));
        }
        return ended.size();
    }

    /** Call it before the client may auto-commit outside a poll. */
    public void alignIfAutoCommit() {
        polls.alignIfAutoCommit();
    }

    private void alignIfCommitsInBackground() {
        if (context.plan().client().commitsInBackground()) {
            held.alignClient();
        }
    }

    /** A cut batch grows as it is read, so call this before anything that uses the tracker. */
    public void reportDelivered() {
        if (batch instanceof CutBatch<K, V> cut) {
            cut.reportTo(offsets);
        }
    }

    public Seeks seeks() {
        return seeks;
    }

    public void pausedOrResumed(Collection<TopicPartition> partitions, boolean paused) {
        polls.pauses.disown(partitions);
        slicer.paused(paused);
    }

    public Set<TopicPartition> paused() {
        return polls.pauses.pausedByOthers();
    }

    public void groupMetadataAsked() {
        handBacks.groupMetadataAsked();
    }

    /** The user's assigned callback has returned. */
    public void assigned(Collection<TopicPartition> partitions) {
        polls.assigned(partitions);
    }

    /** The user's revoked or lost callback has returned, or an assignment by hand has dropped these partitions. */
    public void drop(Collection<TopicPartition> partitions) {
        held.drop(partitions);
        retries.forget(partitions);
    }

    /** The consumer is about to unsubscribe or close. Its callbacks may still commit or ask for positions. */
    public void leaving() {
        seal(true);
        seeks.applyWaiting(false);
        alignIfAutoCommit();
    }

    public void left() {
        held.clear();
        heldCount = 0;
    }

    /** Whether the running call may have records of a partition that matches. */
    public boolean isWorkingOn(Predicate<TopicPartition> partitions) {
        Batch<K, V> current = batch;
        if (current instanceof CutBatch) {
            InHand record = current.inHand(false);
            return partitions.test(new TopicPartition(record.topic(), record.partition()));
        }
        // A container that has kept records for itself works on them between empty polls, and a loop's transaction can
        // span several polls.
        return current == null
                || !context.plan().traits().container()
                || current.partitions().stream().anyMatch(partitions);
    }

    /** Any thread may ask. */
    public boolean hasBatch() {
        return batch != null;
    }

    /** As of the last poll. Any thread may ask. */
    public int held() {
        return heldCount;
    }

    /** How many delivered records the tracker has not been told of. Any thread may ask. */
    public int unreported() {
        Batch<K, V> current = batch;
        return current != null ? current.unreported() : 0;
    }

    public long fixedCost() {
        return slicer.fixedCost();
    }
}
