package io.github.kafkawatchdog.internal.workers.schedule;

import java.time.Duration;

/** Judges from earlier hand-outs how many records the next may have. Called under the scheduler's lock. */
public interface HandOutSizer {

    int size();

    void completed(int count, long nanos);

    /** Aims at a millisecond of work: enough to hide the cost of the lock, and too little to keep others waiting. */
    final class ForRecords implements HandOutSizer {

        private static final long TARGET = Duration.ofMillis(1).toNanos();

        private int size = 1;

        @Override
        public int size() {
            return size;
        }

        /** Shrinks by halves, since a thread that lost its core makes quick records look slow for once. */
        @Override
        public void completed(int count, long nanos) {
            if (nanos >= count * TARGET) {
                size = 1;
            } else if (nanos > 2 * TARGET) {
                size = Math.max(1, size / 2);
            } else if (nanos < TARGET / 2) {
                size = Math.max(size, 2 * count);
            }
        }
    }
}
