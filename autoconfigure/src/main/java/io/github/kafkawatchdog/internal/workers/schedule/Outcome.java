package io.github.kafkawatchdog.internal.workers.schedule;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * What became of a hand-out's current call. Its worker writes this, and the scheduler reads it on that worker's thread. A
 * record is tried again unless something here says that it need not be.
 */
public final class Outcome {

    /** What holds for the records that need no further attempt. */
    public enum Result {
        /** They have finished, and so have the worker's earlier ones of the partition. */
        HANDLED,
        /** They have finished alone: they were filtered, skipped or recovered. */
        PASSED_OVER,
        /** They finish when they are acknowledged. */
        UNACKNOWLEDGED
    }

    /** How the other records are tried again. */
    public enum Repeat {
        /** By any worker: the error handler has counted no attempt. */
        ANYWHERE,
        /** From their keys' queues, after the partition's earlier records. */
        IN_ORDER,
        /** By this worker, whose thread the error handler counts attempts by. */
        HERE,
        /** When the outage policy lets them. */
        AFTER_EVIDENCE
    }

    /** The records before this index need no further attempt. */
    public int doneBefore;

    public Result result;
    public Repeat repeat = Repeat.ANYWHERE;
    public long delayNanos;
    public boolean nacked;

    /** The record that a failed batch names, or -1. */
    public int failedIndex = -1;

    /** A failed batch would repeat records that its error handler may take for done, if the failure were kept from it. */
    public boolean mayBePartlyDone;

    /** Records that the listener has returned from. A filtered one says nothing of the dependency. */
    public int succeeded;

    public int recovered;

    /** The call's last seek in each partition. */
    public Map<TopicPartition, Long> seeks = Map.of();

    Outcome(WorkerPlan.Acks acks) {
        this.result = acks == WorkerPlan.Acks.AUTOMATIC ? Result.HANDLED : Result.PASSED_OVER;
    }

    public void seek(TopicPartition partition, long offset) {
        seeks = seeks.isEmpty() ? new HashMap<>() : seeks;
        seeks.put(partition, offset);
    }
}
