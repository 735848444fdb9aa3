package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.event.ConsumerStartedEvent;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.Message;

/** Cloud Stream's binder retries and dead-letters inside the listener's call. */
@SideBySide
class BinderOutageIT {

    private static final String BINDING = "spring.cloud.stream.bindings.pay-in-0.";
    private static final long BACK_OFF_MILLIS = 100;

    @AutoClose
    final DependentWork work = new DependentWork();

    final Scenario scenario = work.scenario;
    final Dependency dependency = work.dependency;
    final Topic deadLetters = scenario.broker().newTopic("dead-letters", DependentWork.PARTITIONS);

    record Functions(DependentWork work) {

        @Bean
        Consumer<Message<String>> pay() {
            return message -> work.dependency.call(new ConsumerRecord<>(
                    work.scenario.topic().name(),
                    message.getHeaders().get(KafkaHeaders.RECEIVED_PARTITION, Integer.class),
                    message.getHeaders().get(KafkaHeaders.OFFSET, Long.class),
                    null,
                    message.getPayload()));
        }
    }

    private Workers<?, ?> start(ServiceBuilder builder, boolean dlq, int attempts) {
        String kafka = "spring.cloud.stream.kafka.bindings.pay-in-0.consumer.";
        Service service = builder.web()
                .property("management.health.binders.enabled", false)
                .property("spring.cloud.function.definition", "pay")
                .property(BINDING + "destination", scenario.topic().name())
                .property(BINDING + "group", scenario.group())
                .property(BINDING + "consumer.max-attempts", attempts)
                .property(BINDING + "consumer.back-off-initial-interval", BACK_OFF_MILLIS)
                .property(kafka + "enable-dlq", dlq)
                .property(kafka + "dlq-name", deadLetters.name())
                .bean(new Functions(work))
                .start();
        Wait.until(
                "its start", () -> !service.events(ConsumerStartedEvent.class).isEmpty());
        return DependentWork.workersOf(
                service.events(ConsumerStartedEvent.class).get(0).getContainer(MessageListenerContainer.class));
    }

    @ParameterizedTest
    @CsvSource({"false,3,8", "true,3,8", "true,1,8", "true,3,1"})
    void onlyPoisonIsGivenUp(boolean dlq, int attempts, int workers) {
        work.send(300);
        dependency.setAtCall(20, Dependency.State.REFUSES);
        Workers<?, ?> view = start(work.patientService(workers), dlq, attempts);
        Wait.until("the outage to be noticed", () -> view.snapshot().outage() != null);
        assertThat(view.snapshot().outage().exception()).isEqualTo(IllegalStateException.class.getName());
        work.awaitProbes(attempts);
        dependency.set(Dependency.State.UP);
        work.finishCleanly();

        int poison = work.sendPoison();
        work.sendUntil(
                "the poison to be given up", () -> view.snapshot().totals().givenUp() == 1);

        work.finishCleanly();
        assertThat(deadLetters.read()).isEqualTo(dlq ? List.of(Integer.toString(poison)) : List.of());
        // The binder's attempts, on both sides of another record's success.
        assertThat(dependency.callsOf(poison)).isEqualTo(2 * attempts);
    }

    /** One thread dead-letters a record after the binder's two back-offs. */
    @Test
    void withNoSettingWorkersDeadLetterNoFasterThanOneThread() {
        work.send(600);
        dependency.setAtCall(100, Dependency.State.REFUSES);
        start(work.service(32), true, 3);
        Wait.until("the outage", () -> dependency.refused() > 0);
        long since = System.nanoTime();
        Wait.sleep(5000);
        dependency.set(Dependency.State.UP);
        double seconds = DependentWork.secondsSince(since);

        Wait.until(
                "the last commit",
                () -> scenario.committed().equals(scenario.topic().endOffsets()));
        int dead = deadLetters.read().size();
        System.out.printf("A binding on 32 workers: %d dead letters in %.1f s%n", dead, seconds);
        assertThat(dead + scenario.ledger().handled()).isEqualTo(600);
        assertThat((double) dead).isLessThanOrEqualTo(2 + seconds * 1000 / (2 * BACK_OFF_MILLIS));
    }

    @Test
    void aRecordThatAnOperatorGivesUpGoesToTheBindersDeadLetters() {
        dependency.set(Dependency.State.REFUSES);
        work.send(30);
        Workers<?, ?> workers = start(work.patientService(8), true, 3);
        scenario.ledger().excuse(new RecordId(scenario.topic().partition(0), 0));

        Wait.until(
                "the record to be given up",
                () -> workers.giveUp(scenario.topic().partition(0), 0));
        Wait.until("the recoverer", () -> workers.snapshot().totals().givenUp() == 1);

        dependency.set(Dependency.State.UP);
        work.finishCleanly();
        assertThat(deadLetters.read()).containsExactly("0");
    }
}
