package io.github.kafkawatchdog.scenario.offsets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Calls that must behave through the proxy as they do on the client. */
@SideBySide
class ClientCallsTest {

    @AutoClose
    final Scenario scenario = new Scenario(3);

    final Topic topic = scenario.topic();
    final List<Duration> waitsForAPosition = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void anAsynchronousCommitWaitsForNoPosition(Protocol protocol) {
        topic.sendTo(0, 50);
        Map<String, Object> config =
                Loops.config(scenario, Map.of("group.protocol", protocol == Protocol.EAGER ? "classic" : "consumer"));
        try (Consumer<String, String> consumer = spiedOn(config)) {
            consumer.assign(topic.partitions());
            topic.partitions().forEach(it -> consumer.position(it));
            long handedOut = Loops.nextBatch(consumer).count();
            assertThat(handedOut).isLessThan(50);
            consumer.commitAsync();
            consumer.commitSync(Map.of());

            assertThat(waitsForAPosition).allMatch(Duration::isZero);
            Wait.until(
                    "the commit",
                    () -> scenario.committed()
                            .equals(Map.of(
                                    topic.partition(0), handedOut, topic.partition(1), 0L, topic.partition(2), 0L)));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"protect", "observe"})
    void theOldPollStillWaitsForAnAssignment(String mode) {
        Method oldPoll = ClassUtils.getMethodIfAvailable(Consumer.class, "poll", long.class);
        assumeTrue(oldPoll != null, "client 4 has no poll(long)");
        Service service = scenario.service().watchdog("mode", mode).start();
        try (Consumer<String, String> consumer = Loops.watched(service, Loops.config(scenario, Map.of()))) {
            consumer.subscribe(List.of(topic.name()));
            ReflectionUtils.invokeMethod(oldPoll, consumer, 0L);

            assertThat(consumer.assignment()).hasSize(3);
        }
    }

    @Test
    void aSecondThreadIsRefusedAndDoesNotWaitForAPoll() {
        try (Consumer<String, String> consumer =
                Loops.watched(scenario.service().start(), Loops.config(scenario, Map.of()))) {
            CompletableFuture<Throwable> refusal = new CompletableFuture<>();
            consumer.subscribe(List.of(topic.name()), new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    new Thread(() -> refusal.complete(catchThrowable(consumer::close))).start();
                    Wait.result(refusal);
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
            });
            Wait.until("the assignment", () -> consumer.poll(Loops.POLL).isEmpty() && refusal.isDone());

            assertThat(refusal.join()).isInstanceOf(ConcurrentModificationException.class);
        }
    }

    private Consumer<String, String> spiedOn(Map<String, Object> config) {
        Consumer<String, String> client = new KafkaConsumer<>(config);
        Consumer<String, String> spy = Calls.consumerProxy((proxy, method, args) -> {
            if (method.getName().equals("position") && args.length == 2) {
                waitsForAPosition.add((Duration) args[1]);
            }
            return Calls.forward(client, method, args);
        });
        return scenario.service().start().bean(KafkaWatchdog.class).watch("loop", spy, config);
    }
}
