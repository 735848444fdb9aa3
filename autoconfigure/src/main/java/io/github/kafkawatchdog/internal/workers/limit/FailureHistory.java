package io.github.kafkawatchdog.internal.workers.limit;

/** What {@link OutagePolicy} remembers of one record that has failed. */
public final class FailureHistory {

    /** The runs of failures in which it last failed, and last counted towards an outage. */
    long run = -1;

    long countedInRun = -1;

    long firstFailedAt;
    long failedAt;
    long callNanos;
    String exception = "";

    /** It failed, another record then succeeded, and it failed again. */
    boolean failedAroundASuccess;

    /** Its failures in one outage have been forgotten. That happens once, or two poison records could wait for ever. */
    boolean excused;

    boolean withheld;

    /** Whether a failure was kept from the error handler only to see whether others succeed, and not for an outage. */
    public boolean hasWithheldFailure() {
        return withheld;
    }
}
