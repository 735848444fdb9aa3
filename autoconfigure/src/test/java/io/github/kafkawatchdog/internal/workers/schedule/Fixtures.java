package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.internal.workers.limit.CallLimit;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import io.github.kafkawatchdog.internal.workers.limit.SharedOutcomes;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

public final class Fixtures {

    public static final TopicPartition ORDERS = new TopicPartition("orders", 0);
    static final long FOR_EVER = Long.MAX_VALUE / 4;

    private Fixtures() {}

    public static WorkerPlan plan(int workers, Order order, WorkerPlan.Delivery delivery, WorkerPlan.Acks acks) {
        return plan(workers, order, new WorkerPlan.Listener(delivery, acks, false, false, false), null);
    }

    public static WorkerPlan plan(int workers, Order order, WorkerPlan.Listener listener, Duration outage) {
        Duration second = Duration.ofSeconds(1);
        Settings settings = new Settings(
                false,
                second,
                second,
                second,
                Duration.ZERO,
                false,
                Condition.DOWN,
                new WorkerCount(workers),
                256,
                null,
                null,
                outage,
                null);
        return new WorkerPlan(
                settings,
                ClientSettings.from(Map.of()),
                order,
                listener,
                new WorkerPlan.Waits(second, second, second),
                false);
    }

    /** A scheduler whose clock begins at 0, and whose hand-outs have this size. */
    public static Scheduler<String, String> scheduler(WorkerPlan plan, IntSupplier size) {
        HandOutSizer sizer = new HandOutSizer() {
            @Override
            public int size() {
                return size.getAsInt();
            }

            @Override
            public void completed(int count, long nanos) {}
        };
        Scheduler<String, String> scheduler = new Scheduler<>(
                plan,
                new RecordBuffer<>(partition -> true),
                new CallLimit(plan.settings(), Integer.MAX_VALUE, () -> 0, 0),
                new OutagePolicy(plan.settings().outage(), false, plan.isOneThread(), new SharedOutcomes(0), 0),
                sizer,
                0);
        scheduler.ownUntil(FOR_EVER);
        return scheduler;
    }

    static Worker<String, String> addWorker(Scheduler<String, String> scheduler) {
        Worker<String, String> worker = new Worker<>(scheduler.workers.size() + 1);
        worker.thread = Thread.currentThread();
        scheduler.workers.add(worker);
        return worker;
    }

    public static ConsumerRecord<String, String> record(TopicPartition partition, long offset, String key) {
        return new ConsumerRecord<>(partition.topic(), partition.partition(), offset, key, "");
    }

    static Task<String, String> task(Scheduler<?, ?> scheduler, TopicPartition id, long offset, String key, int bytes) {
        Object identity =
                switch (scheduler.order()) {
                    case KEY -> key;
                    case PARTITION -> RecordReader.SHARED_KEY;
                    case NONE -> null;
                };
        return new Task<>(record(id, offset, key), identity, bytes);
    }

    /** Assigns the partition if need be, and adds one record for each letter, which is its key. */
    static PartitionQueue<String, String> add(
            Scheduler<String, String> scheduler, TopicPartition id, long from, String keys) {
        scheduler.buffer.assign(id);
        PartitionQueue<String, String> partition = scheduler.buffer.partition(id);
        partition.clientSeek = PartitionQueue.NOWHERE;
        scheduler.add(
                partition,
                IntStream.range(0, keys.length())
                        .mapToObj(i -> task(scheduler, id, from + i, keys.substring(i, i + 1), 10))
                        .toList());
        return partition;
    }

    /** The offsets below {@code end} that the next owner of this commit would not handle. */
    public static List<Long> covered(TopicPartition id, OffsetAndMetadata commit, long end) {
        if (commit == null) {
            return List.of();
        }
        UnfinishedOffsets heir = new UnfinishedOffsets(id);
        heir.inherit(commit);
        return LongStream.range(0, end)
                .filter(offset -> offset < commit.offset() || heir.skipIfFinishedEarlier(record(id, offset, "")))
                .boxed()
                .toList();
    }
}
