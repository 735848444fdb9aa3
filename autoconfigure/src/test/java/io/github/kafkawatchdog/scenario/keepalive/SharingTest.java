package io.github.kafkawatchdog.scenario.keepalive;

import static io.github.kafkawatchdog.scenario.keepalive.Services.awaitOwnership;
import static io.github.kafkawatchdog.scenario.keepalive.Services.keptAlive;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.AcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;

/** What the listener and the container may do while the watchdog shares their consumer. */
@SideBySide
class SharingTest {

    private final Scenario scenario = new Scenario();
    private final LongCall call = new LongCall();
    private final LongCall stuck = new LongCall();
    private final TopicPartition first = scenario.topic().partition(0);
    private final TopicPartition second = scenario.topic().partition(1);

    @AfterEach
    void close() {
        call.close();
        stuck.close();
        scenario.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void theListenerUsesItsConsumerAndAcknowledgmentThroughout(Protocol protocol) {
        scenario.topic().sendTo(0, 1);
        Set<List<Object>> seen = ConcurrentHashMap.newKeySet();
        AcknowledgingConsumerAwareMessageListener<String, String> listener = (record, ack, consumer) -> {
            consumer.pause(List.of(second));
            long end = System.nanoTime() + Duration.ofSeconds(6).toNanos();
            while (System.nanoTime() - end < 0) {
                seen.add(List.of(
                        consumer.position(first),
                        consumer.endOffsets(List.of(first)).get(first),
                        consumer.paused()));
                Wait.sleep(10);
            }
            consumer.resume(List.of(second));
            scenario.handle(record, 0);
            ack.acknowledge();
            call.enter();
        };
        keptAlive(scenario)
                .protocol(protocol)
                .property("spring.kafka.listener.ack-mode", "manual_immediate")
                .listener(listener)
                .start();

        // The call is still running, so it is the acknowledgment that has committed.
        scenario.finish().assertClean();
        assertThat(seen).containsExactly(List.of(1L, 1L, Set.of(second)));
    }

    @ParameterizedTest
    @EnumSource
    void callbacksWaitForTheContainersThread(Protocol protocol) {
        scenario.topic().sendTo(0, 1);
        List<String> heard = new CopyOnWriteArrayList<>();
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        BiConsumer<String, Collection<TopicPartition>> note = (what, partitions) -> {
            threads.add(Thread.currentThread());
            heard.add(what + " "
                    + partitions.stream()
                            .map(TopicPartition::partition)
                            .sorted()
                            .toList());
        };
        ConsumerAwareMessageListener<String, String> listener = (record, consumer) -> {
            scenario.handle(record, 0);
            heard.clear();
            consumer.commitAsync(
                    Map.of(first, new OffsetAndMetadata(1)),
                    (offsets, failure) -> note.accept("committed", offsets.keySet()));
            note.accept("called", List.of(first));
            call.enter();
        };
        keptAlive(scenario)
                .protocol(protocol)
                .containerProperties(container -> container.setConsumerRebalanceListener(noting(note)))
                .listener(listener)
                .start();
        call.awaitStart();
        awaitOwnership(
                keptAlive(scenario).protocol(protocol).onRecord(record -> {}).start(), second);
        assertThat(heard).containsExactly("called [0]");

        call.close();

        String lost = protocol == Protocol.EAGER ? "lost [0, 1]" : "lost [1]";
        Wait.until("the callbacks", () -> heard.contains(lost));
        assertThat(heard).startsWith("called [0]", "committed [0]", lost);
        if (protocol == Protocol.EAGER) {
            Wait.until("the new assignment", () -> heard.contains("assigned [0]"));
        }
        assertThat(threads).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aWakeupDuringTheCallIsThrownAtTheNextBlockingCall(Protocol protocol) {
        scenario.topic().sendTo(0, 1);
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        ConsumerAwareMessageListener<String, String> listener = (record, consumer) -> {
            consumer.wakeup();
            scenario.handle(record, 5500);
            thrown.complete(catchThrowable(() -> consumer.committed(Set.of(first))));
        };
        keptAlive(scenario).protocol(protocol).listener(listener).start();

        assertThat(Wait.result(thrown)).isInstanceOf(WakeupException.class);
        scenario.finish().assertClean();
    }

    @Test
    void stopWakeupAndMetricsDoNotWaitForTheWatchdog() {
        scenario.topic().sendTo(0, 1);
        CompletableFuture<Consumer<?, ?>> consumer = new CompletableFuture<>();
        ConsumerAwareMessageListener<String, String> listener = (record, own) -> {
            consumer.complete(own);
            call.enter();
        };
        Service service = keptAlive(scenario)
                .decorateClient(this::stuckInTheFirstPollOfTheWatchdogs)
                .listener(listener)
                .start();
        stuck.awaitStart();

        Future<Integer> metrics = CompletableFuture.supplyAsync(
                () -> {
                    consumer.join().wakeup();
                    service.container().stop(() -> {});
                    return consumer.join().metrics().size();
                },
                task -> new Thread(task).start());

        assertThat(metrics).succeedsWithin(Duration.ofSeconds(20)).isNotEqualTo(0);
        assertThat(service.metric("kafka_watchdog_poll_gap_ratio")).isPositive();
    }

    @Test
    void aConsumerThatIsStuckDelaysNeitherTheKeepAliveNorTheWarningOfAnother() {
        Topic other = scenario.broker().newTopic("stuck", 1);
        other.send(1);
        Service service = keptAlive(scenario)
                .watchdog("keep-alive", "12s")
                .decorateClient(this::stuckInTheFirstPollOfTheWatchdogs)
                .property("other", other.name())
                .bean(new OtherListener(stuck))
                .onRecord(record -> {
                    call.enter();
                    scenario.handle(record, 0);
                })
                .start();
        stuck.awaitStart();

        scenario.topic().sendTo(0, 1);
        Wait.until(
                "the warning",
                () -> service.events(Warning.class).stream()
                        .anyMatch(warning -> warning.consumer().listener().equals(ServiceBuilder.LISTENER_ID)
                                && warning.detail().contains("kept-alive=true")));
        call.close();

        scenario.finish().assertClean();
    }

    /** The watchdog's thread stays inside the client, and so holds the lock. */
    private Consumer<String, String> stuckInTheFirstPollOfTheWatchdogs(Consumer<String, String> client) {
        return Calls.consumerProxy((proxy, method, args) -> {
            if (method.getName().equals("poll")
                    && Thread.currentThread().getName().contains("keep-alive")) {
                stuck.enter();
            }
            return Calls.forward(client, method, args);
        });
    }

    private static ConsumerRebalanceListener noting(BiConsumer<String, Collection<TopicPartition>> note) {
        return new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                note.accept("assigned", partitions);
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                note.accept("revoked", partitions);
            }

            @Override
            public void onPartitionsLost(Collection<TopicPartition> partitions) {
                note.accept("lost", partitions);
            }
        };
    }

    /** Its call outlasts the start of keep-alive; its next use of the consumer then waits for the lock. */
    record OtherListener(LongCall stuck) {

        @KafkaListener(id = "other", groupId = "${other}", topics = "${other}", clientIdPrefix = "${other}")
        void receive(String value) {
            stuck.awaitStart();
        }
    }
}
