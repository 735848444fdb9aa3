package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.settings.Plan;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;

/** Makes slices of the held records, and times them to size the next. */
final class Slicer<K, V> {

    private final ConsumerContext context;
    private final HandBacks handBacks;
    private final SliceSizer sizer;
    private final SlowRanges slowRanges;

    private int count;
    private long work;
    private boolean failed;
    private boolean paused;

    Slicer(ConsumerContext context, HandBacks handBacks) {
        Plan plan = context.plan();
        this.context = context;
        this.handBacks = handBacks;
        this.sizer = new SliceSizer(
                plan.sliceTarget(),
                plan.client().interval().toNanos(),
                plan.client().limitWhileJoining().toNanos());
        this.slowRanges = new SlowRanges(sizer.size());
    }

    /** Delivers up to so many records, however long they may take. */
    Slice<K, V> whole(List<Batch.Part<K, V>> parts, @Nullable ConsumerRecords<K, V> polled, int most) {
        int used = 0;
        for (int room = most; room > 0 && used < parts.size(); used++) {
            Batch.Part<K, V> part = parts.get(used);
            int taken = Math.min(room, part.source.size - part.from);
            part.deliverUpTo(part.from + taken);
            room -= taken;
        }
        return new Slice<>(used == parts.size() ? parts : parts.subList(0, used), polled, handBacks);
    }

    Slice<K, V> slice(List<Batch.Part<K, V>> parts, @Nullable ConsumerRecords<K, V> polled) {
        learn();
        failed = false;
        paused = false;

        // What is held can be from several polls.
        int room = Math.min(sizer.size(), context.plan().client().maxPollRecords());
        int most = context.plan().traits().onePartitionASlice() ? 1 : parts.size();
        int used = 0;
        while (used < most && room > 0) {
            Batch.Part<K, V> part = parts.get(used);
            int wanted = Math.min(room, part.source.held());
            int taken = slowRanges.allowed(part.source, wanted, used == 0);
            part.deliverUpTo(part.from + taken);
            used += taken > 0 ? 1 : 0;
            room = taken < wanted || slowRanges.covers(part.source, part.from) ? 0 : room - taken;
        }
        return new Slice<>(used == parts.size() ? parts : parts.subList(0, used), polled, handBacks);
    }

    /** Takes the work since the last poll. A container that has paused may work on one slice over many polls. */
    void worked(int records, long nanos) {
        count += records;
        work += nanos;
        if (!paused) {
            learn();
        }
    }

    /** Notes a slice whose records may come again because it took so long. */
    void remember(Slice<K, V> slice, long nanos, boolean overran) {
        if (overran || nanos >= context.plan().client().interval().toNanos() * 3 / 4) {
            slowRanges.add(slice);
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
