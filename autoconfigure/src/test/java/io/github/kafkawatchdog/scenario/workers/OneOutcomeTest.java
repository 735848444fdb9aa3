package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.Assert;

/** A record has one outcome, also when its partition or its topic goes while workers have it. */
@SideBySide
class OneOutcomeTest {

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;
    final CompletableFuture<Void> released = new CompletableFuture<>();

    enum Destination {
        RECOVERER,
        RETRY_TOPIC,
        REPLY
    }

    record WithRetryTopic(MessageListener<String, String> listener) {

        @RetryableTopic(attempts = "2", autoCreateTopics = "false")
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            listener.onMessage(record);
        }
    }

    record Replying(MessageListener<String, String> listener) {

        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        @SendTo("${topic}-replies")
        String receive(ConsumerRecord<String, String> record) {
            listener.onMessage(record);
            return record.value();
        }
    }

    /** Returns what counts the records that have got there. */
    private LongSupplier sendTo(
            Destination destination, ServiceBuilder service, MessageListener<String, String> listener) {
        if (destination == Destination.RECOVERER) {
            service.container(it -> it.setCommonErrorHandler(work.recovering(0, 0)))
                    .onRecord(listener::onMessage);
            return work.recovered::size;
        }
        Topic topic = scenario.addTopic(destination == Destination.REPLY ? "-replies" : "-retry", 1);
        if (destination == Destination.REPLY) {
            service.bean(new Replying(listener));
        } else {
            scenario.addTopic("-dlt", 1);
            service.bean(new ThreadPoolTaskScheduler()).bean(new WithRetryTopic(listener));
        }
        return () -> topic.endOffsets().get(topic.partition(0));
    }

    /** Records 0 to 7 outlast the wait. Record 8 does not, which shows that the way to the destination is open. */
    @ParameterizedTest(name = "{0}, at a stop: {1}")
    @CsvSource({
        "RECOVERER,true",
        "RECOVERER,false",
        "RETRY_TOPIC,true",
        "RETRY_TOPIC,false",
        "REPLY,true",
        "REPLY,false"
    })
    void aCallThatHasLostItsRecordSendsItNowhere(Destination destination, boolean stop) {
        work.send(8);
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        ServiceBuilder builder = work.service(8)
                .protocol(Protocol.EAGER)
                .property("spring.lifecycle.timeout-per-shutdown-phase", "2s")
                .containerProperties(properties -> properties.setShutdownTimeout(100));
        LongSupplier arrived = sendTo(
                destination,
                builder,
                record -> work.attempt(record, attempt -> {
                    if (attempt == 1 && record.topic().equals(scenario.topic().name())) {
                        threads.add(Thread.currentThread());
                        Wait.result(released);
                        Assert.state(destination == Destination.REPLY, "failed late");
                    }
                    scenario.handle(record, 0);
                }));
        Service service = builder.start();
        Wait.until("the calls", () -> work.running() == 8);

        if (stop) {
            CompletableFuture<Void> stopped = new CompletableFuture<>();
            service.container().stop(() -> stopped.complete(null));
            Wait.result(stopped);
            released.complete(null);
            Wait.until("the calls' threads to end", () -> threads.stream().noneMatch(Thread::isAlive));
            service.container().start();
        } else {
            service.container().enforceRebalance();
            Wait.until(
                    "the wait's end",
                    () -> !Logs.containing("the oldest on " + scenario.topic().partition(0))
                            .isEmpty());
            Wait.until(
                    "the partition to be back",
                    () -> service.events(PartitionsChanged.class).stream()
                                    .filter(it -> it.change() == PartitionsChanged.Change.ASSIGNED
                                            && it.partitions()
                                                    .contains(scenario.topic().partition(0)))
                                    .count()
                            > 1);
            released.complete(null);
        }
        work.finishSafely();
        scenario.ledger().excuse(work.id(0, 8));
        work.send(1);
        work.finishSafely();
        service.close();

        assertThat(arrived.getAsLong()).isEqualTo(destination == Destination.REPLY ? 9 : 1);
    }

    /** No commit is sent during these calls, so only the heartbeats can tell that the group is out of reach. */
    @Test
    void aMemberThatIsCutOffDuringLongCallsBeginsNoMoreBesideTheNextOwner() {
        work.send(200);
        AtomicInteger begun = new AtomicInteger();
        AtomicInteger ended = new AtomicInteger();
        Service first = work.service(4)
                .consumer("session.timeout.ms", 3000)
                .onRecord(record -> {
                    begun.incrementAndGet();
                    Wait.result(released);
                    ended.incrementAndGet();
                })
                .start();
        Wait.until("the calls", () -> begun.get() == 4);
        first.network().sever();
        work.service(4).onRecord(record -> work.handle(record, 20)).start();
        scenario.awaitHandled(1);

        released.complete(null);

        Wait.until("the long calls to end", () -> ended.get() >= 4);
        work.finishSafely();
        assertThat(begun).hasValue(4);
    }

    @ParameterizedTest
    @EnumSource
    void aRevocationCallbackThatThrowsCostsNoRecord(Protocol protocol) {
        try (KeyedWork wide = new KeyedWork(new Scenario(2))) {
            AtomicBoolean thrown = new AtomicBoolean();
            wide.send(100);
            wide.service(8)
                    .protocol(protocol)
                    .containerProperties(properties ->
                            properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                                @Override
                                public void onPartitionsRevokedBeforeCommit(
                                        Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                                    Assert.state(thrown.getAndSet(true), "The application's callback fails once");
                                }
                            }))
                    .onRecord(record -> wide.handle(record, 5))
                    .start();
            wide.scenario.awaitHandled(50);

            Service second = wide.service(8)
                    .protocol(protocol)
                    .onRecord(record -> wide.handle(record, 5))
                    .start();
            Wait.until("the callback", () -> {
                wide.send(4);
                return thrown.get();
            });
            wide.send(100);
            wide.finishSafely();
            second.close();
            wide.send(100);

            wide.finishSafely();
        }
    }

    /** At this interval, a rebalance would wait 150 s for it. */
    @Test
    void aBatchsBackOffDoesNotHoldUpAJoin() {
        work.send(40);
        AtomicInteger failedRecords = new AtomicInteger();
        Supplier<ServiceBuilder> member = () -> work.service(8)
                .protocol(Protocol.EAGER)
                .consumer("max.poll.interval.ms", 300_000)
                .container(container -> container.setCommonErrorHandler(work.recovering(200_000, 1)))
                .onBatch(records -> {
                    if (records.get(0).offset() == 0 && failedRecords.compareAndSet(0, records.size())) {
                        throw new IllegalStateException("not yet");
                    }
                    records.forEach(record -> work.handle(record, 0));
                });
        member.get().start();
        Wait.until("the other batches", () -> work.handled() + failedRecords.get() == 40);

        member.get().start();

        work.finishCleanly();
        assertThat(work.recovered).isEmpty();
    }

    /** The pause before the new topic varies the race. */
    @ParameterizedTest(name = "made again after {0} ms, with {1} records")
    @CsvSource({"0,2000", "100,2000", "1500,2000", "1500,3000"})
    void aTopicThatIsDeletedUnderABacklogAndMadeAgainLosesNoNewRecord(int pause, int count) {
        work.send(3000);
        Set<Long> onWorkers = ConcurrentHashMap.newKeySet();
        work.service(8)
                .onRecord(record -> {
                    if (record.key().startsWith("new")) {
                        onWorkers.add(record.offset());
                    } else if (!released.isDone()) {
                        Wait.sleep(50);
                    }
                })
                .start();
        Wait.until("a commit", () -> work.committed(0) > 0);

        String name = scenario.topic().name();
        Wait.result(scenario.broker().admin().deleteTopics(List.of(name)).all());
        Wait.sleep(pause);
        scenario.broker()
                .createTopic(name, 1)
                .sendKeyedFromNewProducer(count, number -> "new-" + number % KeyedWork.KEYS);
        released.complete(null);

        Wait.until("every new record on workers", () -> onWorkers.size() == count);
    }
}
