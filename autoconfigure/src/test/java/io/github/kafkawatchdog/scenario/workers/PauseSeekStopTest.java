package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.event.ListenerContainerNoLongerIdleEvent;
import org.springframework.kafka.listener.AbstractConsumerSeekAware;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.util.backoff.FixedBackOff;

/** Pause, resume, seek and stop, from the listener and from other threads. */
@SideBySide
class PauseSeekStopTest {

    @AutoClose
    final KeyedWork work = new KeyedWork();

    final Scenario scenario = work.scenario;
    final CompletableFuture<MessageListenerContainer> container = new CompletableFuture<>();

    private ServiceBuilder service() {
        return work.service(8).container(container::complete);
    }

    private long handledIn(int partition) {
        return scenario.ledger().handlings().stream()
                .filter(handling -> handling.record().partition().partition() == partition)
                .count();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPausedContainerHasNoCallRunningAndKeepsItsMembership(boolean fromTheListener) {
        work.send(900);
        Service service = service()
                .onRecord(record -> {
                    if (fromTheListener && KeyedWork.is(record, 0, 20)) {
                        container.join().pause();
                    }
                    work.handle(record, 25);
                })
                .start();
        if (!fromTheListener) {
            scenario.awaitHandled(50);
            service.container().pause();
        }

        Wait.until("the pause", service.container()::isContainerPaused);
        int handled = work.handled();
        assertThat(work.running()).isZero();
        Wait.sleep(4500);
        assertThat(work.handled()).isEqualTo(handled).isLessThan(900);
        assertThat(scenario.committed().values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isEqualTo(handled);
        assertThat(service.health()).isEqualTo("UP");

        service.container().resume();
        work.finishCleanly();
    }

    @Test
    void aPausedPartitionWaitsWhileTheOthersFinish() {
        work.send(900);
        Service service = service().onRecord(record -> work.handle(record, 20)).start();
        scenario.awaitHandled(30);

        service.container().pausePartition(scenario.topic().partition(1));
        Wait.until(
                "the pause",
                () -> service.container().isPartitionPaused(scenario.topic().partition(1)));
        long handled = handledIn(1);
        Wait.until("the others", () -> work.committed(0) == 300 && work.committed(2) == 300);
        assertThat(handledIn(1)).isEqualTo(handled).isLessThan(300);

        service.container().resumePartition(scenario.topic().partition(1));
        work.finishCleanly();
    }

    @Test
    void aListenersPauseOfItsConsumerHoldsForEveryWorkerUntilAnIdleEventResumesIt() {
        work.send(600);
        AtomicInteger handledWhenIdle = new AtomicInteger();
        Service service = service()
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .containerProperties(properties -> properties.setIdleEventInterval(700L))
                .context(context -> context.addApplicationListener(event -> {
                    if (event instanceof ListenerContainerIdleEvent idle
                            && !idle.getConsumer().paused().isEmpty()) {
                        handledWhenIdle.set(work.handled());
                        idle.getConsumer().resume(idle.getConsumer().paused());
                    }
                }))
                .listener((ConsumerAwareMessageListener<String, String>) (record, consumer) -> {
                    if (KeyedWork.is(record, 0, 20)) {
                        consumer.pause(consumer.assignment());
                    }
                    work.handle(record, 20);
                })
                .start();

        work.finishCleanly();
        assertThat(handledWhenIdle.get()).isBetween(21, 599);
        assertThat(service.events(ListenerContainerNoLongerIdleEvent.class)).isNotEmpty();
    }

    static class Seeking extends AbstractConsumerSeekAware implements MessageListener<String, String> {

        final ThreadLocal<ConsumerSeekCallback> ownCallback = new ThreadLocal<>();
        final AtomicInteger assignments = new AtomicInteger();
        volatile Consumer<ConsumerRecord<String, String>> listener;

        @Override
        public void registerSeekCallback(ConsumerSeekCallback callback) {
            super.registerSeekCallback(callback);
            ownCallback.set(callback);
        }

        @Override
        public void onPartitionsAssigned(Map<TopicPartition, Long> partitions, ConsumerSeekCallback callback) {
            super.onPartitionsAssigned(partitions, callback);
            assignments.incrementAndGet();
        }

        @Override
        public void onMessage(ConsumerRecord<String, String> record) {
            listener.accept(record);
        }

        void seek(TopicPartition partition, long offset) {
            getSeekCallbacksFor(partition).forEach(it -> it.seek(partition.topic(), partition.partition(), offset));
        }
    }

    @Test
    void aSeekToTheBeginningFromAnotherThreadReplaysEverythingOnce() {
        work.send(300);
        Seeking seeking = new Seeking();
        seeking.listener = record -> work.handle(record, 5);
        service()
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .listener(seeking)
                .start();
        work.finishCleanly();

        seeking.seekToBeginning();

        scenario.awaitHandled(600);
        assertThat(work.finishSafely().repeated()).hasSize(300).doesNotHaveDuplicates();
        assertThat(seeking.assignments).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSeekBackFromTheListenerReplaysFromThereAndKeepsWhatWaitsBeforeIt(boolean byCallback) {
        work.send(300);
        AtomicBoolean sought = new AtomicBoolean();
        Seeking seeking = new Seeking();
        BiConsumer<ConsumerRecord<String, String>, Runnable> listener =
                (record, seek) -> work.attempt(record, attempt -> {
                    if (KeyedWork.is(record, 0, 1)) {
                        Wait.until("the replay", () -> work.attempts(work.id(0, 60)) == 2);
                    } else if (KeyedWork.is(record, 0, 99) && !sought.getAndSet(true)) {
                        Wait.until("the others", () -> handledIn(0) == 96);
                        seek.run();
                    }
                    scenario.handle(record, 5);
                });
        seeking.listener = record ->
                listener.accept(record, () -> seeking.ownCallback.get().seek(record.topic(), 0, 50));
        ConsumerAwareMessageListener<String, String> direct = (record, consumer) ->
                listener.accept(record, () -> consumer.seek(scenario.topic().partition(0), 50));

        service()
                .watchdog("order", "key")
                .listener(byCallback ? seeking : direct)
                .start();

        assertThat(work.finishSafely().repeated())
                .containsExactlyInAnyOrderElementsOf(LongStream.range(50, 100)
                        .filter(offset -> offset != 81)
                        .mapToObj(offset -> work.id(0, offset))
                        .toList());
    }

    @Test
    void aSeekFromOutsideLeavesAFailingRecordToItsErrorHandler() {
        work.send(300);
        AtomicBoolean failing = new AtomicBoolean(true);
        Seeking seeking = new Seeking();
        seeking.listener = record -> work.attempt(record, attempt -> {
            if (KeyedWork.is(record, 0, 99) && failing.get()) {
                throw new IllegalStateException("not yet");
            }
            scenario.handle(record, 5);
        });
        service()
                .container(
                        it -> it.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(50, Long.MAX_VALUE))))
                .listener(seeking)
                .start();
        scenario.awaitHandled(299);

        seeking.seek(scenario.topic().partition(0), 100);
        int attempts = work.attempts(work.id(0, 99));
        Wait.until("more attempts", () -> work.attempts(work.id(0, 99)) > attempts + 10);
        failing.set(false);

        work.finishCleanly();
    }

    @Test
    void aSeekToTheEndSkipsTheBacklog() {
        work.send(3000);
        Seeking seeking = new Seeking();
        seeking.listener = record -> work.handle(record, 50);
        service().listener(seeking).start();
        scenario.awaitHandled(30);

        scenario.topic().sent().forEach(scenario.ledger()::excuse);
        seeking.seekToEnd();
        Wait.until(
                "the commits to pass the backlog",
                () -> scenario.committed().values().stream()
                                .filter(it -> it > 900)
                                .count()
                        == 3);
        // The client looks the end up later, so records sent just now may be skipped too.
        Wait.until("a record from after the seek", () -> {
            work.send(3);
            return scenario.ledger().handlings().stream()
                    .anyMatch(it -> it.record().offset() >= 1000);
        });

        assertThat(scenario.ledger().findings().repeated()).isEmpty();
        assertThat(work.handled()).isLessThan(1500);
    }

    @Test
    void aSeekOnAssignmentDecidesWhereWorkersStart() {
        work.send(300);
        scenario.topic().sent().stream().filter(id -> id.offset() < 90).forEach(scenario.ledger()::excuse);
        Seeking seeking = new Seeking() {
            @Override
            public void onPartitionsAssigned(Map<TopicPartition, Long> partitions, ConsumerSeekCallback callback) {
                partitions.keySet().forEach(it -> callback.seekRelative(it.topic(), it.partition(), -10, false));
            }
        };
        seeking.listener = record -> work.handle(record, 5);

        service().listener(seeking).start();

        work.finishCleanly();
        assertThat(work.handled()).isEqualTo(30);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStopWaitsForTheCallsInFlightAndCommitsThem(boolean fromTheListener) {
        work.send(900);
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Service service = service()
                .onRecord(record -> {
                    threads.add(Thread.currentThread());
                    if (fromTheListener && KeyedWork.is(record, 0, 20)) {
                        container.join().stop(() -> {});
                    }
                    work.handle(record, 25);
                })
                .start();
        if (!fromTheListener) {
            scenario.awaitHandled(50);
            service.container().stop();
        }

        Wait.until("the stop", () -> !service.events(ConsumerStoppedEvent.class).isEmpty());
        assertThat(work.running()).isZero();
        assertThat(scenario.committed().values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isEqualTo(work.handled())
                .isLessThan(900);
        assertThat(scenario.members()).isZero();
        Wait.until("the workers' threads to end", () -> threads.stream().noneMatch(Thread::isAlive));

        service.container().start();
        work.finishCleanly();
    }
}
