package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.workers.Receipt;
import io.github.kafkawatchdog.internal.workers.WorkerCalls;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.Assert;

/** The acknowledgment of one call on a worker. It allows and refuses what the container's own would. */
final class WorkerAcknowledgment implements Acknowledgment {

    final Receipt<?, ?> receipt;

    private final WorkerCalls<?, ?> calls;
    private final ListenerProfile profile;
    private final Duration commitTimeout;

    /** The listener's own list, from which a filter may remove records. Null for a single record. */
    private final @Nullable List<? extends ConsumerRecord<?, ?>> batch;

    private final long[] offsets;
    private int acknowledgedIndex = -1;

    WorkerAcknowledgment(
            WorkerCalls<?, ?> calls,
            List<? extends ConsumerRecord<?, ?>> records,
            ListenerProfile profile,
            WorkerPlan plan) {
        this.calls = calls;
        this.receipt = calls.receipt();
        this.profile = profile;
        this.commitTimeout = plan.waits().commit();
        this.batch = profile.batch ? records : null;
        this.offsets = records.stream().mapToLong(ConsumerRecord::offset).toArray();
    }

    @Override
    public void acknowledge() {
        if (!receipt.isAcknowledged()) {
            acknowledgeBelow(Long.MAX_VALUE);
        }
    }

    @Override
    public void acknowledge(int index) {
        if (batch == null) {
            Acknowledgment.super.acknowledge(index);
            return;
        }
        Assert.state(isImmediate(), "Part of a batch can be acknowledged only under AckMode.MANUAL_IMMEDIATE");
        Assert.state(receipt.isCurrent(), "Part of a batch can be acknowledged only in its call, on its thread");
        Assert.isTrue(index > acknowledgedIndex && index < batch.size(), "The index is out of range");
        acknowledgedIndex = index;
        acknowledgeBelow(lowest(batch.stream().skip(index + 1L).mapToLong(ConsumerRecord::offset)));
    }

    /** An interceptor may have changed the records' order, and none may be passed that the listener has not had. */
    private static long lowest(LongStream offsets) {
        return offsets.min().orElse(Long.MAX_VALUE);
    }

    private void acknowledgeBelow(long offset) {
        boolean atOnce = isImmediate() && calls.isOnItsThread();
        receipt.acknowledgeBelow(offset, atOnce);
        if (atOnce && profile.properties.isSyncCommits()) {
            calls.awaitCommit(commitTimeout);
        }
    }

    private boolean isImmediate() {
        return profile.properties.getAckMode() == ContainerProperties.AckMode.MANUAL_IMMEDIATE;
    }

    @Override
    public void nack(Duration sleep) {
        if (batch != null) {
            Acknowledgment.super.nack(sleep);
        }
        requireMayNack(sleep);
        calls.nack(0, sleep);
    }

    @Override
    public void nack(int index, Duration sleep) {
        if (batch == null) {
            Acknowledgment.super.nack(index, sleep);
        }
        requireMayNack(sleep);
        Assert.isTrue(index > acknowledgedIndex && index < offsets.length, "The index is out of range");
        long from = lowest(Arrays.stream(offsets).skip(index));
        if (index > 0) {
            acknowledgeBelow(from);
        }
        calls.nack(from, sleep);
    }

    private void requireMayNack(Duration sleep) {
        Assert.state(receipt.isCurrent(), "nack() can be called only in its record's call, on that thread");
        Assert.state(!isOutOfOrderCommit(), "nack() cannot be used with out-of-order commits");
        Assert.isTrue(!sleep.isNegative(), "The sleep cannot be negative");
    }

    @Override
    public boolean isOutOfOrderCommit() {
        return profile.acksOutOfOrder();
    }

    @Override
    public String toString() {
        return "Acknowledgment on " + calls;
    }
}
