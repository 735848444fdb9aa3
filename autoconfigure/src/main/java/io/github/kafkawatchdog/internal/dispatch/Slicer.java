package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Makes slices of the held records, and times them to size the next. */
final class Slicer<K, V> {

    private final Plan plan;
    private final HeldRecords<K, V> held;
    private final Ticker ticker;
    private final Runnable onCut;
    private final SliceSizer sizer;
    private int count;
    private long work;
    private boolean failed;
    private boolean paused;

    Slicer(Plan plan, HeldRecords<K, V> held, Ticker ticker, Runnable onCut) {
        this.plan = plan;
        this.held = held;
        this.ticker = ticker;
        this.onCut = onCut;
        this.sizer = new SliceSizer(
                plan.sliceTarget(),
                plan.client().interval().toNanos(),
                plan.client().limitWhileJoining().toNanos());
    }

    /** Hands out everything, with no way to hand any back. */
    static <K, V> Slice<K, V> whole(List<Batch.Part<K, V>> parts, @Nullable ConsumerRecords<K, V> polled) {
        parts.forEach(part -> part.handOutUpTo(part.run.size));
        return new Slice<>(parts, polled, null);
    }

    Slice<K, V> slice(List<Batch.Part<K, V>> parts, @Nullable ConsumerRecords<K, V> polled) {
        learn();
        failed = false;
        paused = false;
        int room = sizer.size();
        int most = plan.traits().onePartitionASlice() ? 1 : parts.size();
        int used = 0;
        while (used < most && room > 0) {
            Batch.Part<K, V> part = parts.get(used++);
            int taken = Math.min(room, part.run.held());
            part.handOutUpTo(part.from + taken);
            room -= taken;
        }
        try {
            alignIfCommitsInBackground();
        } catch (RuntimeException seekFailed) {
            // The client may commit its position at any moment now, so all that it covers has to go out.
            return whole(parts, polled);
        }
        Slice<K, V> slice =
                new Slice<>(parts.subList(0, used), polled, plan.traits().takesBack() ? terms() : null);
        SafeBreak.offer(slice);
        if (held.count() > 0) {
            onCut.run();
        }
        return slice;
    }

    private Slice.Terms terms() {
        long breakAt = ticker.nanos() + plan.breakAfter();
        return new Slice.Terms() {
            @Override
            public boolean budgetSpent() {
                return ticker.nanos() - breakAt >= 0;
            }

            @Override
            public void handedBack(Map<TopicPartition, Long> seenUpTo) {
                seenUpTo.forEach(held.handedBack::add);
                alignIfCommitsInBackground();
                onCut.run();
            }
        };
    }

    void alignIfCommitsInBackground() {
        if (Plan.commitsInBackground(plan.client())) {
            held.alignClient();
        }
    }

    /** Takes the work since the last poll. A container that has paused may work on one slice over many polls. */
    void worked(int records, long nanos) {
        count += records;
        work += nanos;
        if (!paused) {
            learn();
        }
    }

    void sought() {
        failed = true;
    }

    void paused(boolean isPaused) {
        paused = isPaused;
    }

    long fixedCost() {
        return sizer.fixedCost();
    }

    private void learn() {
        if (count > 0 && failed) {
            sizer.failed(count, work);
        } else if (count > 0) {
            sizer.completed(count, work);
        }
        count = 0;
        work = 0;
    }
}
