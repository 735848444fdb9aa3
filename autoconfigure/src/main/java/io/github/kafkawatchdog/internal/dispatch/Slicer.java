package io.github.kafkawatchdog.internal.dispatch;

/** Times the slices that were handed out, and sizes the next. */
final class Slicer {

    private final SliceSizer sizer;
    private int count;
    private long work;
    private boolean failed;
    private boolean paused;

    Slicer(Plan plan) {
        this.sizer = new SliceSizer(
                plan.sliceTarget(),
                plan.client().interval().toNanos(),
                plan.client().limitWhileJoining().toNanos());
    }

    /** Returns the size of a slice that is about to be handed out. */
    int nextSize() {
        learn();
        failed = false;
        paused = false;
        return sizer.size();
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
