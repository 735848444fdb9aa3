package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.diagnosis.SettingsCheck;
import io.github.kafkawatchdog.internal.dispatch.Batch;
import io.github.kafkawatchdog.internal.dispatch.Dispatcher;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.monitor.PollGapMonitor;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.Dispatch;
import java.time.Duration;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** One {@code poll()} of a bound consumer: ends the gap, dispatches, and starts the next gap. */
final class Polls<K, V> {

    private final Dispatcher<K, V> dispatcher;
    private final @Nullable SharedClient<K, V> shared;
    private final ConsumerMonitor watch;
    private final BacklogProbe probe;
    private final Batch.Stretch advanced;
    private boolean sought;
    private boolean costRemarked;
    private int batches;

    Polls(
            Consumer<K, V> client,
            Dispatcher<K, V> dispatcher,
            @Nullable SharedClient<K, V> shared,
            ConsumerMonitor watch) {
        this.dispatcher = dispatcher;
        this.shared = shared;
        this.watch = watch;
        this.probe = new BacklogProbe(client, dispatcher, watch.plan().client().interval());
        this.advanced = (partition, from, to) -> watch.progress.advanced(partition);
    }

    ConsumerRecords<K, V> poll(Duration timeout) {
        long now = watch.ticker.nanos();
        PollGapMonitor.Ended gap = watch.pace.pollBegins(now, timeout);
        ConsumerRecords<K, V> records = null;
        try {
            endBatch(gap, now);
            if (shared != null) {
                shared.catchUp();
            }
            if (watch.progress.hasPauses()) {
                watch.progress.stillPaused(dispatcher.paused());
            }
            if (watch.backlog.wantsSample(now) && probe.fitsAfter(gap.unpolled())) {
                watch.backlog.sampled(now, probe.measure(), watch.workload.handled());
            }
            records = dispatcher.poll(timeout, gap.work());
            watch.progress.pollReturned();
            return records;
        } catch (WakeupException wakeup) {
            throw wakeup;
        } catch (RuntimeException e) {
            watch.progress.pollThrew(e, watch.ticker.nanos());
            watch.membership.failed(e, watch.ticker.nanos());
            throw e;
        } finally {
            begin(records instanceof Batch<K, V> batch ? batch : null);
        }
    }

    /** A seek to a record that was just handed out is a retry. The first one names the record that failed. */
    void sought(TopicPartition partition, long offset) {
        Batch<?, ?> batch = watch.batch;
        if (!sought && batch != null) {
            batch.handedOut((stretch, from, to) -> {
                if (stretch.equals(partition) && from <= offset && offset < to) {
                    watch.progress.retried(partition, offset, watch.ticker.nanos());
                }
            });
        }
        sought = true;
    }

    private void endBatch(PollGapMonitor.Ended gap, long now) {
        int count = dispatcher.endBatch(gap.work(), gap.overran());
        Batch<?, ?> batch = watch.batch;
        if (batch != null) {
            watch.noteHandedOut();
            if (!sought) {
                batch.handedOut(advanced);
            }
            watch.batch = null;
            batches++;
        }
        sought = false;
        watch.owner.skipIdle(false);
        int held = dispatcher.held();
        watch.workload.worked(count, gap.work(), held);
        if (watch.workload.uncut() >= watch.plan().settings().warnAt().toNanos()) {
            watch.backlog.uncutGapIsLong(now);
        }
        if (!costRemarked && count > 0) {
            remarkOnCost();
        }
        if (held == 0) {
            watch.workload.clientPollEnded();
        }
    }

    private void begin(@Nullable Batch<K, V> batch) {
        int held = dispatcher.held();
        if (batch != null ? batch.isFresh() : held == 0) {
            watch.workload.clientPollEnded();
        }
        watch.workload.polled(batch != null, held);
        watch.dispatch = dispatcher.dispatch();
        watch.batch = batch;
        long now = watch.ticker.nanos();
        watch.pace.pollEnds(now);
        watch.membership.pollEnded(now);
        watch.announce();
    }

    private void remarkOnCost() {
        Plan plan = watch.plan();
        // The first calls warm up, and the fixed cost of a slice takes a few to learn.
        boolean known = dispatcher.dispatch() == Dispatch.OBSERVED || batches > 4;
        if (known
                && watch.workload.uncut() >= plan.client().interval().toNanos() / 8
                && watch.membership.isSubscribed()) {
            long fixed = dispatcher.dispatch() == Dispatch.SLICED ? dispatcher.fixedCost() : 0;
            String remark = SettingsCheck.onCost(plan.client(), watch.workload.netRecordCost(fixed), fixed);
            costRemarked = remark != null;
            if (remark != null && dispatcher.dispatch() == Dispatch.OBSERVED) {
                WatchdogLog.warn(watch.id(), remark);
            } else if (remark != null) {
                WatchdogLog.info(watch.id(), remark + " The watchdog makes up for it by polling in between.");
            }
        }
    }
}
