package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.TopicPartition;
import org.springframework.kafka.event.ListenerContainerIdleEvent;

/** The container's other options mean what they meant without the watchdog. */
@SideBySide
class ContainerOptionsTest extends Overload {

    /** Spring skips the sleep at an interval of 5 s or less. */
    @ParameterizedTest
    @EnumSource
    void idleBetweenPollsIsSleptOnceForEachFetch(Kind kind) {
        Duration idle = Duration.ofMillis(1500);
        topic.sendTo(0, 110);
        ServiceBuilder builder = service()
                .consumer("max.poll.interval.ms", 9000)
                .consumer("max.poll.records", 100)
                .containerProperties(properties -> properties.setIdleBetweenPolls(idle.toMillis()));

        assertProtected(
                kind.listen(builder, record -> scenario.handle(record, 95)).start());
        List<Handling> handlings = ledger.handlings();
        assertThat(IntStream.range(1, handlings.size())
                        .filter(index -> handlings.get(index).start()
                                        - handlings.get(index - 1).end()
                                >= idle.toNanos()))
                .as("the records that came after a sleep")
                .containsExactly(100);
    }

    @Test
    void subBatchPerPartitionGivesOnePartitionACall() {
        topic.send(RECORDS);
        Set<Long> partitionsPerCall = ConcurrentHashMap.newKeySet();
        ServiceBuilder builder = service()
                .containerProperties(properties -> properties.setSubBatchPerPartition(true))
                .onBatch(records -> {
                    partitionsPerCall.add(records.stream()
                            .map(ConsumerRecord::partition)
                            .distinct()
                            .count());
                    records.forEach(this::work);
                });

        assertProtected(builder.start());
        assertThat(partitionsPerCall).containsExactly(1L);
    }

    @ParameterizedTest
    @EnumSource
    void aContainerIsIdleOnlyOnceNothingIsHeld(Kind kind) {
        topic.send(RECORDS);
        List<Integer> handledWhenIdle = new CopyOnWriteArrayList<>();
        ServiceBuilder builder = service()
                .containerProperties(properties -> {
                    properties.setIdleEventInterval(1L);
                    properties.setPollTimeout(200);
                })
                .context(context -> context.addApplicationListener(event -> {
                    if (event instanceof ListenerContainerIdleEvent) {
                        handledWhenIdle.add(ledger.handled());
                    }
                }));

        assertProtected(kind.listen(builder, this::work).start());
        Wait.until("an idle event", () -> handledWhenIdle.contains(RECORDS));
        assertThat(handledWhenIdle).isSubsetOf(0, RECORDS);
    }

    @ParameterizedTest
    @EnumSource
    void eachConsumerOfAConcurrentContainerIsProtected(Kind kind) {
        topic.send(2 * RECORDS);

        assertProtected(kind.listen(service().container(container -> container.setConcurrency(2)), this::work)
                .start());
        assertThat(ledger.handlings().stream().map(Handling::member).distinct()).hasSize(2);
    }

    @Test
    void aTopicPattern() {
        topic.send(RECORDS / 2);
        scenario.addTopic("-more", 2).send(RECORDS / 2);

        assertProtected(service().bean(new PatternListener()).start());
    }

    @Test
    void manualAssignmentHasNoGroupToBeEvictedFrom() {
        topic.send(20);
        Service service = service().bean(new AssignedListener()).start();
        Set<String> statuses = new HashSet<>();

        Wait.until("the work", () -> {
            statuses.add(service.health());
            return ledger.handled() == 20;
        });

        scenario.finish().assertClean();
        assertThat(statuses).doesNotContain("DOWN");
        assertThat(service.events(Departure.class)).isEmpty();
    }

    class PatternListener {

        @KafkaListener(topicPattern = "${topic}.*")
        void receive(ConsumerRecord<String, String> record) {
            work(record);
        }
    }

    class AssignedListener {

        @KafkaListener(topicPartitions = @TopicPartition(topic = "${topic}", partitions = "0-1"))
        void receive(ConsumerRecord<String, String> record) {
            scenario.handle(record, Topic.number(record) == 5 ? 5000 : 0);
        }
    }
}
