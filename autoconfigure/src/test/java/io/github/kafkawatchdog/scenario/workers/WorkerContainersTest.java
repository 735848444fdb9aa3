package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.event.ConsumerStartedEvent;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.event.ListenerContainerPartitionIdleEvent;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.support.TopicPartitionOffset;

/** Which containers get workers, and what the application sees of them. */
@SideBySide
class WorkerContainersTest {

    @AutoClose
    final KeyedWork work = new KeyedWork();

    final Scenario scenario = work.scenario;
    final MessageListener<String, String> listener = record -> work.handleTogether(record, 8, 10);

    @Test
    void theGroupAndTheApplicationSeeOnlyTheConsumersThatConcurrencyAsksFor() {
        List<String> changes = new CopyOnWriteArrayList<>();
        Service service = work.service(8)
                .protocol(Protocol.COOPERATIVE)
                .property("spring.kafka.listener.concurrency", 2)
                .consumer("group.instance.id", "pod")
                .containerProperties(properties ->
                        properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                            @Override
                            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                                partitions.forEach(partition -> changes.add("assigned"));
                            }

                            @Override
                            public void onPartitionsRevokedBeforeCommit(
                                    Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                                partitions.forEach(partition -> changes.add("revoked"));
                            }
                        }))
                .onRecord(record -> work.handleTogether(record, 16, 10))
                .start();
        Wait.until(
                "both to have partitions",
                () -> service.container().getAssignmentsByClientId().values().stream()
                                .filter(partitions -> !partitions.isEmpty())
                                .count()
                        == 2);
        work.send(600);

        work.finishCleanly();
        assertThat(work.peak()).isEqualTo(16);
        assertThat(Wait.result(scenario.broker()
                                .admin()
                                .describeConsumerGroups(List.of(scenario.group()))
                                .all())
                        .get(scenario.group())
                        .members())
                .extracting(member ->
                        member.clientId() + " " + member.groupInstanceId().orElseThrow())
                .containsExactlyInAnyOrder(service.name() + "-0 pod-0", service.name() + "-1 pod-1");
        assertThat(Collections.frequency(changes, "assigned") - Collections.frequency(changes, "revoked"))
                .isEqualTo(3);
        assertThat(service.events(ConsumerStartedEvent.class)).hasSize(2);
        assertThat(service.container().getAssignedPartitions()).hasSize(3);
        assertThat(service.bean(KafkaWatchdog.class).consumers()).hasSize(2);
    }

    @Test
    void manyWorkersAddNoMetersAndNoIdleEventsAndABusyContainerIsNotIdle() {
        work.send(900);
        AtomicInteger idleWhileBusy = new AtomicInteger();
        Service service = work.service(200)
                .watchdog("order", "partition")
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .containerProperties(properties -> {
                    properties.setIdleEventInterval(500L);
                    properties.setIdlePartitionEventInterval(500L);
                })
                .context(context -> context.addApplicationListener(event -> {
                    if (event instanceof ListenerContainerIdleEvent && work.handled() % 900 != 0) {
                        idleWhileBusy.incrementAndGet();
                    }
                }))
                .onRecord(record -> work.handle(record, 10))
                .start();

        work.finishCleanly();
        int before = service.events(ListenerContainerIdleEvent.class).size();
        Wait.until(
                "idle events",
                () -> service.events(ListenerContainerIdleEvent.class).size() >= before + 2);
        List<ListenerContainerIdleEvent> idle = service.events(ListenerContainerIdleEvent.class);
        assertThat(idle.get(before + 1).getIdleTime() - idle.get(before).getIdleTime())
                .isGreaterThan(500);
        assertThat(idle.get(before).getListenerId()).isEqualTo("orders-0");
        assertThat(idleWhileBusy).hasValue(0);
        assertThat(service.events(ListenerContainerPartitionIdleEvent.class)).isNotEmpty();
        assertThat(service.scrape().lines().filter(line -> line.startsWith("spring_kafka_")))
                .hasSizeBetween(1, 30);
    }

    private ConsumerFactory<String, String> factoryThatIsNoBean(Service service) {
        return new DefaultKafkaConsumerFactory<>(
                service.bean(ConsumerFactory.class).getConfigurationProperties());
    }

    @Test
    void aContainerMadeAtRunTimeOnAFactoryThatIsNoBean() {
        work.send(300);
        Service service = work.service(8).start();
        ContainerProperties properties =
                new ContainerProperties(scenario.topic().name());
        properties.setMessageListener(listener);
        KafkaMessageListenerContainer<String, String> container = new KafkaMessageListenerContainer<>(
                service.bean(KafkaWatchdog.class).protect(factoryThatIsNoBean(service)), properties);
        container.setApplicationEventPublisher(service.context());

        container.start();
        try {
            work.finishCleanly();
            container.stop();
            work.send(300);
            container.start();
            work.finishCleanly();
        } finally {
            container.stop();
        }
        assertThat(work.peak()).isEqualTo(8);
    }

    @Test
    @SuppressWarnings("unchecked")
    void explicitPartitionsAreSoughtOnceAndABoundedExecutorIsLeftToTheConsumer() {
        work.send(300);
        scenario.topic().sent().stream().filter(id -> id.offset() < 10).forEach(scenario.ledger()::excuse);
        Service service = work.service(8).start();
        ConcurrentMessageListenerContainer<String, String> container =
                (ConcurrentMessageListenerContainer<String, String>) service.bean(
                                ConcurrentKafkaListenerContainerFactory.class)
                        .createContainer(IntStream.range(0, 3)
                                .mapToObj(partition -> new TopicPartitionOffset(
                                        scenario.topic().name(), partition, 10L))
                                .toArray(TopicPartitionOffset[]::new));
        container.setupMessageListener(listener);
        ExecutorService oneThread = Executors.newSingleThreadExecutor();
        container.getContainerProperties().setListenerTaskExecutor(new TaskExecutorAdapter(oneThread));

        container.start();
        try {
            work.finishCleanly();
        } finally {
            container.stop();
            oneThread.shutdown();
        }
        assertThat(work.handled()).isEqualTo(270);
    }

    @ParameterizedTest
    @CsvSource({
        "spring.kafka.producer.transaction-id-prefix,workers-,a Kafka transaction",
        "spring.kafka.consumer.enable-auto-commit,true,enable.auto.commit=false",
        "kafka.watchdog.mode,observe,mode is observe"
    })
    void whereWorkersAreNotSafeTheListenerStaysOnOneThreadAndStartUpSaysWhy(String property, String value, String why) {
        work.send(60);

        work.service(8)
                .property(property, value)
                .consumer("auto.commit.interval.ms", 100)
                .onRecord(record -> work.handle(record, 5))
                .start();

        scenario.finish().assertClean();
        assertThat(work.peak()).isOne();
        assertThat(Logs.containing(scenario.group()))
                .filteredOn(line -> line.contains("workers=8 is refused"))
                .singleElement()
                .asString()
                .startsWith("WARN")
                .contains(why);
    }

    @Test
    void aRunningListenerWithWorkersCannotBeSwitchedToObserve() {
        work.send(30);
        Service service =
                work.service(2).onRecord(record -> work.handle(record, 0)).start();
        work.finishCleanly();

        assertThatThrownBy(() -> service.bean(ConsumerRegistry.class).controls().switchMode("orders", true, null))
                .hasMessageContaining("has workers");
    }

    @Test
    void keysThatAreArraysKeepTheirOrderWhateverTheListenerDoesToThem() {
        work.send(600);
        work.judgeBy(record -> record.offset() % KeyedWork.KEYS);
        MessageListener<byte[], String> scribbling = record -> {
            Arrays.fill(record.key(), (byte) record.offset());
            work.handleTogether(record, 32, 10);
        };

        work.service(32)
                .property("spring.kafka.consumer.key-deserializer", ByteArrayDeserializer.class.getName())
                .listener(scribbling)
                .start();

        work.finishCleanly();
    }
}
