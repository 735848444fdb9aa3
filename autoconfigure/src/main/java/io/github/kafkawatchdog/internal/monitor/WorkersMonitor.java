package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.InHand;
import java.util.Comparator;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one consumer's workers at each tick, so that health and meters need not take their lock. */
final class WorkersMonitor {

    /** The share of a full partition's records that one key must have, to count as what blocks it. */
    private static final double NEARLY_ALL = 0.9;

    private final Supplier<@Nullable WorkersView> workers;
    private final Workload workload = new Workload();
    private volatile WorkersView.@Nullable Snapshot latest;
    private long finished;
    private long work;

    WorkersMonitor(Supplier<@Nullable WorkersView> workers) {
        this.workers = workers;
    }

    void tick(CostChange cost) {
        WorkersView.Snapshot now = current();
        latest = now;
        if (now != null && now.totals().finished() > finished) {
            workload.worked(
                    (int) (now.totals().finished() - finished), now.totals().workNanos() - work, 0);
            workload.clientPollEnded();
            cost.worked(now.totals().finished() - finished, now.totals().workNanos() - work);
            finished = now.totals().finished();
            work = now.totals().workNanos();
        }
    }

    /** Null for a consumer without workers. */
    WorkersView.@Nullable Snapshot current() {
        WorkersView view = workers.get();
        return view != null ? view.snapshot() : null;
    }

    /** As of the last tick. Null for a consumer without workers. */
    WorkersView.@Nullable Snapshot latest() {
        WorkersView.Snapshot last = latest;
        return last != null ? last : current();
    }

    long recordCost() {
        return workload.recordCost();
    }

    boolean hasWaitingRecords() {
        WorkersView.Snapshot last = latest;
        return last != null && last.partitions().stream().anyMatch(it -> it.waiting() > 0 && !it.paused());
    }

    WorkersView.@Nullable Call longestCall() {
        return calls().min(Comparator.comparingLong(WorkersView.Call::startedAt))
                .orElse(null);
    }

    /** How long the record that has been in hand longest has been so, retries included. */
    long longestInHand(long now) {
        return calls().mapToLong(call -> now - call.firstStartedAt()).max().orElse(0);
    }

    Stream<Progress.Stall> retries(long now) {
        return calls().filter(call -> call.attempt() > 1)
                .map(call -> new Progress.Stall(
                        Progress.Kind.RETRIED,
                        call.partition() + "@" + call.offset(),
                        call.attempt(),
                        call.firstStartedAt(),
                        now));
    }

    private Stream<WorkersView.Call> calls() {
        WorkersView.Snapshot last = latest;
        return last != null ? last.calls().stream() : Stream.empty();
    }

    ConsumerReport.@Nullable Workers report() {
        WorkersView.Snapshot last = latest();
        if (last == null) {
            return null;
        }
        // With another order there are no other keys to hold up, and with no worker free the key is not the limit.
        boolean keysCanBlock =
                last.order() == Order.KEY && last.calls().size() < last.limit().calls();
        long blocked = last.partitions().stream()
                .filter(it -> keysCanBlock && it.bound() != WorkersView.Bound.NONE && !it.paused())
                .filter(it -> it.hottestKeyRecords() >= NEARLY_ALL * it.unfinished())
                .count();
        return new ConsumerReport.Workers(
                last.limit().calls(), last.calls().size(), last.waiting(), last.commitTrail(), (int) blocked);
    }

    static InHand inHand(WorkersView.Call call) {
        return new InHand(call.partition().topic(), call.partition().partition(), call.offset(), call.records());
    }
}
