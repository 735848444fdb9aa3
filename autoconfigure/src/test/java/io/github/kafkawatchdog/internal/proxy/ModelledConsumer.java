package io.github.kafkawatchdog.internal.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/**
 * Drives a decorated consumer beside a plain model of it: for each partition, the next record that the caller has not
 * been given. The model knows nothing of holding, cutting or slicing.
 */
final class ModelledConsumer implements ConsumerRebalanceListener, AutoCloseable {

    enum Step {
        POLL,
        WORK,
        WORK_SLOWLY,
        HANG,
        ITERATE_AGAIN,
        SEEK,
        PAUSE,
        RESUME,
        COMMIT,
        COMMIT_ASYNC,
        WAKEUP,
        FAIL_POLL,
        FAIL_SEEK,
        REVOKE,
        LOSE,
        ASSIGN
    }

    enum Commit {
        BY_CALLER,
        AUTO,
        AUTO_IN_BACKGROUND
    }

    private static final Duration INTERVAL = Duration.ofSeconds(4);

    private final Rig rig;
    private final AtomicLong clock;
    private final Map<TopicPartition, Long> next = new HashMap<>();
    private final Map<TopicPartition, Long> furthest = new HashMap<>();
    /** Assigned, and neither read nor sought since. Work that was refused earlier may still be committed. */
    private final Set<TopicPartition> untouched = new HashSet<>();

    private final Set<TopicPartition> paused = new HashSet<>();
    private final List<ConsumerRecord<String, String>> yielded = new ArrayList<>();
    private final FakeClient client;
    private final Consumer<String, String> consumer;
    private final Commit commit;
    private final ConsumerMonitor watch;
    private final boolean cut;
    private ConsumerRecords<String, String> batch = ConsumerRecords.empty();
    private Iterator<ConsumerRecord<String, String>> iterator = Collections.emptyIterator();

    ModelledConsumer(long seed, boolean batchListener, Commit commit) {
        this.commit = commit;
        rig = new Rig(seed, commit != Commit.BY_CALLER, this, event -> {});
        clock = rig.clock;
        client = rig.client;
        consumer = rig.consumer;
        watch = rig.bind(
                batchListener,
                Map.of(
                        "group.id",
                        "model",
                        "auto.offset.reset",
                        "earliest",
                        "max.poll.interval.ms",
                        (int) INTERVAL.toMillis(),
                        "enable.auto.commit",
                        commit != Commit.BY_CALLER,
                        "group.protocol",
                        commit == Commit.AUTO_IN_BACKGROUND && ClientSettings.CLIENT_4 ? "consumer" : "classic"));
        cut = watch.plan().dispatch() == Dispatch.CUT;
        FakeClient.PARTITIONS.forEach(partition -> client.duringNextPoll.add(() -> client.assign(partition)));
    }

    void take(Step step, int argument) {
        TopicPartition partition = FakeClient.PARTITIONS.get(argument % FakeClient.PARTITIONS.size());
        try {
            perform(step, partition, argument);
        } catch (KafkaException injected) {
            // A wakeup, or a failure that an earlier step arranged. Nothing may be lost over it.
        }
        check();
    }

    private void perform(Step step, TopicPartition partition, int argument) {
        boolean owned = next.containsKey(partition);
        switch (step) {
            case POLL -> poll(argument % 4 == 0 ? 700 : 30);
            case WORK -> work(argument % 6, 10);
            case WORK_SLOWLY -> work(argument % 6, 150);
            case HANG -> clock.addAndGet(INTERVAL.toNanos());
            case ITERATE_AGAIN -> iterateAgain();
            case COMMIT -> commitAndCheck(consumer::commitSync);
            case COMMIT_ASYNC -> commitAndCheck(consumer::commitAsync);
            case WAKEUP -> consumer.wakeup();
            case FAIL_POLL ->
                client.duringNextPoll.add(() -> {
                    throw new KafkaException("the poll fails");
                });
            case FAIL_SEEK -> client.failNextSeek = commit == Commit.BY_CALLER;
            case REVOKE, LOSE -> client.duringNextPoll.add(() -> client.takeAway(partition, step == Step.LOSE));
            case ASSIGN -> client.duringNextPoll.add(() -> client.assign(partition));
            case SEEK, PAUSE, RESUME -> {
                if (owned) {
                    steer(step, partition, argument);
                }
            }
        }
    }

    private void steer(Step step, TopicPartition partition, int argument) {
        if (step == Step.SEEK) {
            // A seek forward waits for held records, of which the model knows nothing.
            long offset = Math.max(0, next.get(partition) - argument % 9);
            consumer.seek(partition, offset);
            advance(partition, offset);
        } else if (step == Step.PAUSE) {
            consumer.pause(List.of(partition));
            paused.add(partition);
        } else {
            consumer.resume(List.of(partition));
            paused.remove(partition);
        }
    }

    private void poll(long millisARecord) {
        iterator = Collections.emptyIterator();
        batch = ConsumerRecords.empty();
        yielded.clear();
        int pollsBefore = client.polls;
        batch = consumer.poll(Duration.ofMillis(100));
        startAtTheCommittedOffsets();
        assertThat(client.polls).as("polls of the client").isGreaterThan(pollsBefore);
        assertThat(batch.partitions()).noneMatch(paused::contains);
        if (cut) {
            iterator = batch.iterator();
            return;
        }
        for (ConsumerRecord<String, String> record : Budget.within(batch)) {
            receive(record, millisARecord);
        }
        assertThat(batch).as("what the container will commit").containsExactlyElementsOf(yielded);
    }

    private void work(int records, long millisEach) {
        for (int i = 0; i < records && iterator.hasNext(); i++) {
            receive(iterator.next(), millisEach);
        }
    }

    /** As a nack does: from the start, and on to the end. */
    private void iterateAgain() {
        iterator = batch.iterator();
        for (ConsumerRecord<String, String> earlier : List.copyOf(yielded)) {
            assertThat(iterator.next()).isSameAs(earlier);
        }
        work(Integer.MAX_VALUE, 0);
    }

    private void receive(ConsumerRecord<String, String> record, long millis) {
        TopicPartition partition = new TopicPartition(record.topic(), record.partition());
        assertThat(next).as("partitions owned").containsKey(partition);
        assertThat(record.offset())
                .as("the next record of %s", partition)
                .isEqualTo(FakeClient.recordAt(next.get(partition)));
        advance(partition, record.offset() + 1);
        yielded.add(record);
        clock.addAndGet(Duration.ofMillis(millis).toNanos());
    }

    private void advance(TopicPartition partition, long offset) {
        untouched.remove(partition);
        next.put(partition, offset);
        furthest.merge(partition, FakeClient.recordAt(offset), Math::max);
    }

    private void commitAndCheck(Runnable commitCall) {
        startAtTheCommittedOffsets();
        commitCall.run();
        assertCommittedIsTheModel();
    }

    private void assertCommittedIsTheModel() {
        next.forEach((partition, offset) -> assertThat(FakeClient.recordAt(client.committed.get(partition)))
                .as("committed offset of %s", partition)
                .isEqualTo(FakeClient.recordAt(offset)));
    }

    private void startAtTheCommittedOffsets() {
        untouched.forEach(partition -> next.put(partition, client.committed.getOrDefault(partition, 0L)));
    }

    private void check() {
        startAtTheCommittedOffsets();
        if (watch.plan().client().commitsInBackground()) {
            client.autoCommit();
        }
        next.forEach((partition, offset) -> assertThat(FakeClient.recordAt(consumer.position(partition)))
                .as("position of %s", partition)
                .isEqualTo(FakeClient.recordAt(offset)));
        client.committed.forEach((partition, offset) -> assertThat(offset)
                .as("committed offset of %s", partition)
                .isLessThanOrEqualTo(furthest.get(partition)));
        assertThat(consumer.paused()).isEqualTo(paused);
        assertThat(watch.readings().held())
                .isLessThanOrEqualTo(FakeClient.MAX_POLL_RECORDS * FakeClient.PARTITIONS.size());
    }

    /** With no more faults, every partition that is not paused comes to its end: none starves. */
    void drainUnpaused() {
        for (int i = 0; i < 4 * FakeClient.END && !undrained().isEmpty(); i++) {
            take(Step.POLL, 1);
            take(Step.WORK, 5);
        }
        assertThat(undrained()).isEmpty();
    }

    private List<TopicPartition> undrained() {
        return next.keySet().stream()
                .filter(it -> !paused.contains(it) && FakeClient.recordAt(next.get(it)) < FakeClient.END)
                .toList();
    }

    /** An auto-commit at close covers exactly what was handed out. */
    void closeConsumer() {
        consumer.close();
        if (commit != Commit.BY_CALLER) {
            assertCommittedIsTheModel();
        }
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        partitions.forEach(partition -> advance(partition, client.committed.getOrDefault(partition, 0L)));
        untouched.addAll(partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        commitAndCheck(consumer::commitAsync);
        onPartitionsLost(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        check();
        partitions.forEach(next::remove);
        partitions.forEach(untouched::remove);
        partitions.forEach(paused::remove);
    }

    @Override
    public void close() {
        rig.close();
    }
}
