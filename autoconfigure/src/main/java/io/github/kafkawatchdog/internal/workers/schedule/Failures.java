package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/** Takes failed calls to the {@link OutagePolicy} and the limit. Part of the {@link Scheduler}, and under its lock. */
public final class Failures<K, V> {

    /** So that poison, which also fails when few calls run, is not called without end. */
    private static final int MOST_OVERLOAD_REPEATS = 2;

    public enum Kind {
        /** The dependency may be the cause. */
        ORDINARY,
        /** The record is the cause, says the error handler. It is never waited for. */
        FATAL,
        /** A retry topic's record is not due yet. */
        NOT_DUE,
        /** A pool had no free connection. */
        NO_CONNECTION,
        /** The watchdog ended the call. */
        ABORTED
    }

    private final Scheduler<K, V> scheduler;
    private final OutagePolicy outage;

    Failures(Scheduler<K, V> scheduler, OutagePolicy outage) {
        this.scheduler = scheduler;
        this.outage = outage;
    }

    /** If the listener's only call finds no connection time after time, the number of workers is not the cause. */
    Kind reconsider(HandOut<K, V> handOut, Kind kind) {
        boolean alone = kind == Kind.NO_CONNECTION && handOut.callsAtOnce == 1;
        return alone && handOut.current().get(0).poolTimeoutsAlone++ >= MOST_OVERLOAD_REPEATS ? Kind.ORDINARY : kind;
    }

    /** Ends the worker's call, which frees its place for another. */
    void failed(Worker<K, V> worker, HandOut<K, V> handOut, Kind kind, String exception, long now) {
        handlerEnded(handOut, now);
        scheduler.reclaim(worker, handOut);
        Outcome outcome = handOut.outcome;
        Task<K, V> task = handOut.tasks.get(Math.max(handOut.callStart(), outcome.failedIndex));
        handOut.failed = kind != Kind.NOT_DUE ? task : null;
        if (kind == Kind.NO_CONNECTION) {
            scheduler.limit.connectionRefused(handOut.callBeganAt, now);
        }
        scheduler.endCall(handOut, kind == Kind.ORDINARY || kind == Kind.NO_CONNECTION ? task : null, now);
        if (kind == Kind.ORDINARY) {
            count(handOut, task, exception, now);
        }
    }

    /** A record that is nacked again with no success in between waits as a failed one does, and is a probe. */
    void nacked(HandOut<K, V> handOut, Task<K, V> task, long now) {
        if (task.failures != null && !outage.hasEvidence(task.failures)) {
            handOut.failed = task;
            handOut.outcome.repeat = Outcome.Repeat.AFTER_EVIDENCE;
        }
        count(handOut, task, "nack", now);
    }

    private void count(HandOut<K, V> handOut, Task<K, V> task, String exception, long now) {
        if (!task.stale) {
            outage.failed(task.failures(), exception, handOut.callBeganAt, handOut.successBeforeCall, now);
        }
    }

    OutagePolicy.Verdict verdict(HandOut<K, V> handOut, Kind kind, long now) {
        Task<K, V> task = handOut.failed;
        handOut.outcome.repeat = kind == Kind.ABORTED ? Outcome.Repeat.IN_ORDER : Outcome.Repeat.ANYWHERE;
        handOut.outcome.delayNanos = kind == Kind.NO_CONNECTION ? OutagePolicy.REPEAT_DELAY : 0;
        if (task == null) {
            return OutagePolicy.Verdict.HANDLE;
        }
        boolean givenUpMeanwhile =
                !handOut.givesUp && handOut.current().stream().anyMatch(it -> it.givenUp);
        if (task.stale || kind == Kind.NO_CONNECTION || kind == Kind.ABORTED || givenUpMeanwhile) {
            return OutagePolicy.Verdict.REPEAT;
        }
        OutagePolicy.Verdict verdict = !scheduler.ownsPartitions(now)
                ? OutagePolicy.Verdict.WAIT
                : kind == Kind.FATAL ? OutagePolicy.Verdict.HANDLE : ask(handOut, task, now);
        boolean hurried = handOut.partition.leaving || scheduler.isStopped();
        return verdict == OutagePolicy.Verdict.WAIT && hurried ? OutagePolicy.Verdict.REPEAT : verdict;
    }

    private OutagePolicy.Verdict ask(HandOut<K, V> handOut, Task<K, V> task, long now) {
        int running = scheduler.limit.running();
        outage.update(running, now);
        if (handOut.outcome.mayBePartlyDone && !outage.waitsOut(now)) {
            return OutagePolicy.Verdict.HANDLE;
        }
        Long overloadDelay = scheduler.limit.overloadRepeatDelay(handOut.callsAtOnce);
        if (overloadDelay != null && task.overloadRepeats < MOST_OVERLOAD_REPEATS) {
            task.overloadRepeats++;
            handOut.outcome.delayNanos = overloadDelay;
            return OutagePolicy.Verdict.REPEAT;
        }
        boolean paused = !scheduler.buffer.isOpen(handOut.partition) && !handOut.shouldStopWaiting();
        OutagePolicy.Verdict verdict = outage.verdict(task.failures(), running, paused, now);
        if (verdict == OutagePolicy.Verdict.REPEAT) {
            handOut.outcome.repeat = Outcome.Repeat.AFTER_EVIDENCE;
        }
        return verdict;
    }

    /** The error handler has returned, is calling the listener again, or will not be called. */
    public void handlerEnded(HandOut<K, V> handOut, long now) {
        if (handOut.failed != null) {
            outage.handlerEnded(handOut.failed.failures(), now);
        }
    }

    /** The error handler wants another attempt. Returns whether an earlier failure of the record was kept from it. */
    public boolean handlerRetries(HandOut<K, V> handOut) {
        Task<K, V> task = handOut.failed;
        if (task == null) {
            return false;
        }
        boolean withheld = task.failures().hasWithheldFailure();
        outage.handlerRetries(task.failures());
        return withheld;
    }

    /** Has a record that is failing go to the recoverer. Returns false for any other. */
    public boolean giveUp(TopicPartition id, long offset) {
        Stream<Task<K, V>> inHand = scheduler.workers.stream()
                .map(worker -> worker.handOut)
                .filter(Objects::nonNull)
                .flatMap(handOut -> handOut.current().stream()
                        .filter(task -> handOut.failed != null || task.attempts > 0)
                        .filter(task -> handOut.unsettled().contains(task)));
        Stream<Task<K, V>> waiting = scheduler.retries.all().stream()
                .flatMap(retry -> retry.tasks().stream())
                .filter(task -> task.attempts > 0);
        Optional<Task<K, V>> found = Stream.concat(inHand, waiting)
                .filter(task -> task.offset == offset
                        && !task.stale
                        && task.partition().id.equals(id))
                .findAny();
        found.ifPresent(task -> {
            task.givenUp = true;
            scheduler.givingUp = true;
        });
        return found.isPresent();
    }
}
