package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** With {@code outage} set, records that fail by their own fault are not taken for an outage. */
@SideBySide
class PoisonTest {

    @AutoClose
    final DependentWork work = new DependentWork();

    final Dependency dependency = work.dependency;

    @ParameterizedTest
    @ValueSource(ints = {8, 1})
    void aloneOnAQuietTopicItWaitsForAnotherRecordsSuccess(int workers) {
        dependency.poison.add(0);
        work.send(1);
        work.start(work.patientService(workers), 0);
        Wait.until("more calls than it has attempts", () -> dependency.callsOf(0) > 3);
        assertThat(work.givenUp).isEmpty();

        work.send(1);

        work.finishCleanly();
        assertThat(work.givenUp).containsExactly(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 1})
    void aloneOnAQuietTopicItIsGivenUpAtTheBound(int workers) {
        dependency.poison.add(0);
        work.send(1);
        work.start(work.service(workers).watchdog("outage", "5s"), 0);

        work.finishCleanly();
        assertThat(work.givenUp).containsExactly(0);
    }

    @Test
    void halfOfAllRecordsFailingIsNoOutage() {
        Random random = new Random(1);
        IntStream.range(0, 300).filter(number -> random.nextBoolean()).forEach(dependency.poison::add);
        work.send(300);
        work.start(work.patientService(16), 0);

        work.sendUntil("all poison given up", () -> work.givenUp.size() >= dependency.poison.size());

        work.finishCleanly();
        assertThat(work.givenUp).containsExactlyInAnyOrderElementsOf(dependency.poison);
        System.out.println("Half failing, records by their calls: "
                + dependency.poison.stream()
                        .collect(Collectors.groupingBy(dependency::callsOf, Collectors.counting())));
        assertThat(dependency.poison)
                .allSatisfy(number -> assertThat(dependency.callsOf(number)).isEqualTo(3));
    }

    @Test
    void aBatchThatNamesNoRecordIsGivenUpWhole() {
        int poison = work.sendPoison();
        ListenerKind.WHOLE_BATCH.start(work, work.patientService(8));

        work.sendUntil("the recoverer", () -> work.givenUp.contains(poison));

        work.finishCleanly();
        assertThat(dependency.callsOf(poison)).isBetween(3, 4);
    }

    /** Every record fails and none succeeds, which would be an outage with any other exception. */
    @ParameterizedTest
    @CsvSource({"RECORD,8", "RECORD,1", "BATCH_THAT_NAMES_A_RECORD,8", "WHOLE_BATCH,8"})
    void whatTheErrorHandlerDoesNotRetryIsNeverWaitedFor(ListenerKind kind, int workers) {
        IntStream.range(0, 60).forEach(dependency.poison::add);
        work.send(60);
        kind.start(
                work,
                work.patientService(workers)
                        .container(container -> ((DefaultErrorHandler) container.getCommonErrorHandler())
                                .addNotRetryableExceptions(IllegalArgumentException.class)));

        work.finishCleanly();
        assertThat(work.givenUp).hasSize(60);
        assertThat(dependency.poison)
                .allSatisfy(number -> assertThat(dependency.callsOf(number)).isOne());
    }

    record WithExclusion(DependentWork work) {

        @RetryableTopic(exclude = IllegalArgumentException.class, numPartitions = "1", replicationFactor = "1")
        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            work.dependency.call(record);
        }

        @DltHandler
        void dead(ConsumerRecord<String, String> record) {
            work.givenUp.add(Topic.number(record));
        }
    }

    @Test
    void whatRetryTopicsExcludeIsNeverWaitedFor() {
        IntStream.range(0, 60).forEach(dependency.poison::add);
        work.send(60);
        work.patientService(8)
                .bean(new ThreadPoolTaskScheduler())
                .bean(new WithExclusion(work))
                .start();

        Wait.until("the dead letters", () -> work.givenUp.size() == 60);
        assertThat(dependency.poison)
                .allSatisfy(number -> assertThat(dependency.callsOf(number)).isOne());
    }

    @Test
    void recordsThatCannotBeDeserializedAreNeverWaitedFor() {
        work.send(60);
        work.scenario.topic().sent().forEach(work.scenario.ledger()::excuse);
        AtomicInteger recovered = new AtomicInteger();
        work.patientService(8)
                .property("spring.kafka.consumer.value-deserializer", ErrorHandlingDeserializer.class.getName())
                .consumer(
                        "spring.deserializer.value.delegate.class",
                        "org.apache.kafka.common.serialization.LongDeserializer")
                .bean(new DefaultErrorHandler((record, failure) -> recovered.incrementAndGet()))
                .onRecord(dependency::call)
                .start();

        work.finishCleanly();
        assertThat(recovered).hasValue(60);
    }
}
