package io.github.kafkawatchdog.internal.monitor;

/** The work on the records of one client poll, and what a record costs. One thread writes; any may read. */
public final class Workload {

    /** The weight that earlier batches keep in the cost a record. */
    private static final double MEMORY = 0.8;

    private double recentWork;
    private double recentRecords;
    private long pollWork;
    private volatile long uncut;
    private volatile long recordCost;
    private volatile int held;

    /** A batch has ended, with {@code stillHeld} records of its client poll to come. */
    public void worked(int records, long work, int stillHeld) {
        if (records > 0) {
            recentWork = recentWork * MEMORY + (double) work;
            recentRecords = recentRecords * MEMORY + records;
            recordCost = (long) (recentWork / recentRecords);
            pollWork += work;
            uncut = pollWork;
        }
        held = stillHeld;
    }

    /** The next records, if any, come from a new client poll. */
    public void clientPollEnded() {
        pollWork = 0;
        uncut = 0;
    }

    public void polled(boolean working, int stillHeld) {
        uncut = working ? pollWork : 0;
        held = stillHeld;
    }

    /** The work time of this client poll's finished batches. */
    public long uncut() {
        return uncut;
    }

    public long recordCost() {
        return recordCost;
    }

    public int held() {
        return held;
    }
}
