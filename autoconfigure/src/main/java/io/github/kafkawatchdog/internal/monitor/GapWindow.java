package io.github.kafkawatchdog.internal.monitor;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The gaps of the last window, for a P99 that is right to 1.5% from 1 ms to a day.
 *
 * <p>Micrometer's percentiles and HdrHistogram take several times the memory for that range, or too long to merge for
 * a health check. Here the buckets grow by 3% each, and the window is a ring of eight slots, the oldest of which is
 * dropped whole. A slot has buckets only up to its longest gap: the ring takes under 1 KB for an idle consumer, 8 KB
 * with gaps of a second, and 20 KB at most.
 */
public final class GapWindow {

    private static final int SLOTS = 8;
    private static final int BUCKETS = 630;
    private static final double SMALLEST = 1e6;
    private static final double LOG_GROWTH = Math.log(1.03);

    private final long origin;
    private final long slotLength;
    private final @Nullable Slot[] slots = new Slot[SLOTS];

    private static final class Slot {
        int[] counts = {};
        long number;
        long total;
        long max;

        void add(long gap) {
            int bucket = bucket(gap);
            if (bucket >= counts.length) {
                // With room to spare, so that gaps that creep up do not copy the array each time.
                counts = Arrays.copyOf(counts, Math.min(BUCKETS, bucket + 8));
            }
            counts[bucket]++;
            total++;
            max = Math.max(max, gap);
        }

        int count(int bucket) {
            return bucket < counts.length ? counts[bucket] : 0;
        }
    }

    GapWindow(Duration window, long now) {
        this.origin = now;
        this.slotLength = Math.max(1, window.toNanos() / SLOTS);
    }

    synchronized void add(long gap, long now) {
        long number = slotNumber(now);
        int index = (int) (number % SLOTS);
        Slot slot = slots[index];
        if (slot == null || slot.number != number) {
            slot = new Slot();
            slot.number = number;
            slots[index] = slot;
        }
        slot.add(gap);
    }

    public synchronized long max(long now) {
        return live(now).stream().mapToLong(slot -> slot.max).max().orElse(0);
    }

    public synchronized long p99(long now) {
        List<Slot> live = live(now);
        long max = max(now);
        long above = live.stream().mapToLong(slot -> slot.total).sum() / 100;
        for (int bucket = bucket(max); bucket > 0; bucket--) {
            for (Slot slot : live) {
                above -= slot.count(bucket);
            }
            if (above < 0) {
                return Math.min(max, (long) (SMALLEST * Math.exp((bucket - 0.5) * LOG_GROWTH)));
            }
        }
        return Math.min(max, (long) SMALLEST / 2);
    }

    private List<Slot> live(long now) {
        long oldest = slotNumber(now) - SLOTS + 1;
        List<Slot> live = new ArrayList<>(SLOTS);
        for (Slot slot : slots) {
            if (slot != null && slot.number >= oldest) {
                live.add(slot);
            }
        }
        return live;
    }

    private long slotNumber(long now) {
        return Math.max(0, now - origin) / slotLength;
    }

    private static int bucket(long gap) {
        return gap < SMALLEST ? 0 : (int) Math.min(BUCKETS - 1, 1 + Math.log(gap / SMALLEST) / LOG_GROWTH);
    }
}
