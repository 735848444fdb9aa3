package io.github.kafkawatchdog.internal.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.fake.FakeBroker;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import io.github.kafkawatchdog.testkit.fake.TwoReaders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;

/**
 * An application over its whole life, restarts included, which does what containers and loops really do. Its judge knows
 * nothing of the watchdog: each record that a client ever returned must be handled, and not be committed before that.
 */
final class ModelledApplication implements ConsumerRebalanceListener {

    enum Style {
        RECORD_CONTAINER,
        BATCH_CONTAINER,
        /** Commits the end of a copy that it took before the listener ran. */
        COPYING_CONTAINER,
        LOOP,
        AUTO_COMMIT_LOOP,
        /** Sends the end of its own copy to a transaction, which the consumer does not see. */
        TRANSACTIONAL_LOOP
    }

    enum Step {
        PRODUCE,
        WORK,
        WORK_SLOWLY,
        WORK_TOO_LONG,
        COMMIT_THEN_WORK,
        TAKE_ON_A_PARTITION_MID_BATCH,
        MERGE_AND_FAIL_BY_INDEX,
        READ_ON_TWO_THREADS,
        PAUSE,
        RESUME,
        SEEK_BACK,
        EXPIRE,
        REFUSE_COMMITS,
        REVOKE,
        LOSE,
        ASSIGN,
        RESTART
    }

    record Setup(Style style, boolean latest, boolean byHand, boolean observe, long seed) {}

    private static final Duration INTERVAL = Duration.ofSeconds(40);
    private static final List<TopicPartition> PARTITIONS = FakeClient.PARTITIONS;

    /** All that was delivered and committed, in order. */
    final List<Object> trace = new ArrayList<>();

    private final AtomicLong clock = new AtomicLong();
    private final Set<RecordId> handled = new HashSet<>();
    private final Map<TopicPartition, OffsetAndMetadata> refused = new HashMap<>();
    private final Setup setup;
    private final ConsumerObserver observer;
    private final FakeBroker broker;
    private final boolean container;
    private long polledAt;
    private FakeClient client;
    private Consumer<String, String> consumer;

    ModelledApplication(Setup setup, ConsumerObserver observer) {
        this.setup = setup;
        this.observer = observer;
        this.broker = new FakeBroker(setup.latest ? 0 : 20, setup.latest);
        this.container = setup.style.name().endsWith("CONTAINER");
        start(2);
    }

    private void start(int partitions) {
        boolean autoCommit = setup.style == Style.AUTO_COMMIT_LOOP;
        client = new FakeClient(broker, setup.seed + trace.size(), autoCommit, clock);
        ConsumerProxy<String, String> proxy = ConsumerProxy.of(client.asConsumer(), Map::of);
        ClientSettings settings = ClientSettings.from(Map.of(
                "group.id",
                "model",
                "max.poll.interval.ms",
                (int) INTERVAL.toMillis(),
                "enable.auto.commit",
                autoCommit,
                "auto.offset.reset",
                setup.latest ? "latest" : "earliest"));
        Owner owner = Rig.owner(
                container,
                setup.style != Style.RECORD_CONTAINER,
                () -> container ? CommitCaller.CONTAINER : CommitCaller.APPLICATION);
        Settings resolved = SettingsBlock.NONE.withObserve(setup.observe).resolve(INTERVAL, new ArrayList<>());
        Plan plan = Plan.of(resolved, settings, owner.traits(), new ArrayList<>());
        proxy.bind(
                new ConsumerContext(plan, owner, new ClientMetrics(Map.of()), observer, clock::get),
                plan,
                Runnable::run);
        consumer = proxy.consumer();
        if (setup.byHand) {
            consumer.assign(PARTITIONS.subList(0, partitions));
        } else {
            consumer.subscribe(List.of("orders"), this);
            PARTITIONS.subList(0, partitions).forEach(client::assign);
        }
    }

    void take(Step step, int argument) {
        TopicPartition partition = PARTITIONS.get(argument % PARTITIONS.size());
        boolean owned = client.positions.containsKey(partition);
        switch (step) {
            case PRODUCE -> PARTITIONS.forEach(it -> broker.produce(it, 1 + argument % 9));
            case PAUSE -> consumer.pause(owned ? List.of(partition) : List.of());
            case RESUME -> consumer.resume(owned ? List.of(partition) : List.of());
            case SEEK_BACK -> seekBack(partition, owned);
            case EXPIRE -> expire(partition, owned);
            case REFUSE_COMMITS -> client.joining = container && argument % 2 == 0;
            case REVOKE, LOSE -> rebalance(() -> client.takeAway(partition, step == Step.LOSE));
            case ASSIGN -> rebalance(() -> client.assign(partition));
            case RESTART -> restart(2 + argument % 2);
            default -> pollAndWork(step, argument);
        }
        trace.add(step + " " + broker.committed);
        assertThat(unhandled())
                .as("committed and not handled, after %s", trace)
                .noneMatch(it -> it.offset() < broker.committed.getOrDefault(it.partition(), 0L));
    }

    /** Only what was fetched leaves the log, and only for so long as stock would have no need to fetch it again. */
    private void expire(TopicPartition partition, boolean owned) {
        if (owned) {
            broker.logStart.merge(partition, client.positions.get(partition), Math::max);
        }
    }

    private void seekBack(TopicPartition partition, boolean owned) {
        long offset = owned ? consumer.position(partition) - 1 : -1;
        if (handled.contains(new RecordId(partition, offset))) {
            seek(partition, offset);
        }
    }

    private void seek(TopicPartition partition, long offset) {
        broker.logStart.remove(partition);
        consumer.seek(partition, offset);
    }

    private void rebalance(Runnable change) {
        if (!setup.byHand) {
            client.duringNextPoll.add(() -> {
                client.joining = false;
                change.run();
            });
        }
    }

    private void restart(int partitions) {
        client.joining = false;
        consumer.close();
        broker.logStart.clear();
        refused.clear();
        start(partitions);
    }

    private void pollAndWork(Step step, int argument) {
        if (clock.get() - polledAt >= INTERVAL.toNanos()) {
            // After a gap past its limit, the member counts as evicted, and whoever owns the partitions fetches again.
            broker.logStart.clear();
        }
        ConsumerRecords<String, String> batch = consumer.poll(Duration.ofSeconds(1));
        polledAt = clock.get();
        refused.keySet().retainAll(client.positions.keySet());
        commit(Map.copyOf(refused));
        if (batch.count() == 0) {
            return;
        }
        long cost = step == Step.WORK ? 1 : step == Step.WORK_TOO_LONG ? INTERVAL.toMillis() : 6000;

        if (setup.style == Style.RECORD_CONTAINER) {
            List<ConsumerRecord<String, String>> done = new ArrayList<>();
            batch.forEach(record -> done.add(handle(record, cost)));
            commit(Loops.ends(done));
        } else if (step == Step.MERGE_AND_FAIL_BY_INDEX && container) {
            mergeAndFail(batch, argument);
        } else {
            List<ConsumerRecord<String, String>> list =
                    step == Step.READ_ON_TWO_THREADS ? TwoReaders.read(batch) : listOf(batch);
            work(step, list, cost);
            commitBatch(batch, list);
        }
    }

    private void work(Step step, List<ConsumerRecord<String, String>> list, long cost) {
        if (step == Step.COMMIT_THEN_WORK && !client.joining) {
            consumer.commitSync();
        }
        for (ConsumerRecord<String, String> record : Budget.within(list)) {
            if (step == Step.TAKE_ON_A_PARTITION_MID_BATCH && record == list.get(0) && setup.byHand) {
                consumer.assign(PARTITIONS);
            } else if (step == Step.TAKE_ON_A_PARTITION_MID_BATCH && record == list.get(0)) {
                consumer.subscribe(List.of("orders", "refunds"), this);
            }
            handle(record, cost);
        }
    }

    private void commitBatch(ConsumerRecords<String, String> batch, List<ConsumerRecord<String, String>> copy) {
        switch (setup.style) {
            case BATCH_CONTAINER -> commit(Loops.ends(batch));
            case COPYING_CONTAINER -> commit(Loops.ends(copy));
            case LOOP -> consumer.commitSync();
            case TRANSACTIONAL_LOOP -> {
                consumer.groupMetadata();
                Loops.ends(copy).forEach((partition, end) -> broker.committed.put(partition, end.offset()));
            }
            default -> {}
        }
    }

    /** As Spring's error handler does: it reads the batch again, commits up to the index and seeks the rest. */
    private void mergeAndFail(ConsumerRecords<String, String> batch, int argument) {
        List<ConsumerRecord<String, String>> given = listOf(batch);
        List<ConsumerRecord<String, String>> merged = new ArrayList<>(given);
        merged.sort(Comparator.comparingLong(record -> record.offset()
                - batch.records(RecordId.of(record).partition()).get(0).offset()));
        ConsumerRecord<String, String> failing = merged.get(argument % Math.min(3, merged.size()));
        for (ConsumerRecord<String, String> record : Budget.within(merged)) {
            if (record != failing) {
                handle(record, 6000);
            }
        }
        List<ConsumerRecord<String, String>> reread = setup.style == Style.COPYING_CONTAINER ? given : listOf(batch);
        int index = Math.min(given.indexOf(failing), reread.size());
        commit(Loops.ends(reread.subList(0, index)));
        Set<TopicPartition> sought = new HashSet<>();
        reread.subList(index, reread.size()).stream()
                .map(RecordId::of)
                .filter(record -> sought.add(record.partition()))
                .forEach(record -> seek(record.partition(), record.offset()));
    }

    /** A container keeps refused offsets, and tries the same objects again right after its next poll. */
    private void commit(Map<TopicPartition, OffsetAndMetadata> offsets) {
        try {
            if (!offsets.isEmpty()) {
                consumer.commitSync(offsets);
            }
            refused.keySet().removeAll(offsets.keySet());
        } catch (RebalanceInProgressException joining) {
            refused.putAll(offsets);
        }
    }

    private ConsumerRecord<String, String> handle(ConsumerRecord<String, String> record, long millis) {
        handled.add(RecordId.of(record));
        trace.add(RecordId.of(record));
        clock.addAndGet(Duration.ofMillis(millis).toNanos());
        return record;
    }

    /** With nothing more going wrong, all that was ever fetched gets handled. */
    void finish() {
        client.joining = false;
        consumer.resume(consumer.paused());
        drain();
        restart(PARTITIONS.size());
        drain();
        assertThat(unhandled()).as("lost").isEmpty();
    }

    private void drain() {
        for (int quiet = 0; quiet < 4; ) {
            int before = trace.size();
            take(Step.WORK, 0);
            quiet = trace.size() == before + 1 ? quiet + 1 : 0;
        }
    }

    private List<RecordId> unhandled() {
        return broker.fetched.stream().filter(it -> !handled.contains(it)).toList();
    }

    private static List<ConsumerRecord<String, String>> listOf(ConsumerRecords<String, String> batch) {
        List<ConsumerRecord<String, String>> list = new ArrayList<>();
        batch.forEach(list::add);
        return list;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        partitions.forEach(broker.logStart::remove);
    }
}
