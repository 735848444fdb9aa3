package io.github.kafkawatchdog.scenario.keepalive;

import static io.github.kafkawatchdog.scenario.keepalive.Services.inTransactions;
import static io.github.kafkawatchdog.scenario.keepalive.Services.keptAlive;
import static io.github.kafkawatchdog.scenario.keepalive.Services.withAutoCommit;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.BatchAcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.backoff.BackOff;
import org.springframework.util.backoff.FixedBackOff;

/** Three ways to outlast the interval that no budget can split. Each test runs them side by side, a group each. */
@SideBySide
class LongCallTest {

    /** These commit the last few records only when the container stops. */
    private static final Set<AckMode> WAITING_MODES = Set.of(AckMode.TIME, AckMode.COUNT, AckMode.COUNT_TIME);

    private enum Delay {
        CALL,
        BACK_OFF,
        SLOW_BATCH
    }

    private record Trial(Delay delay, Scenario scenario, Service service, AtomicBoolean delayed) {}

    private final List<Trial> trials = new ArrayList<>();

    @AfterEach
    void closeScenarios() {
        trials.forEach(trial -> trial.scenario.close());
    }

    @ParameterizedTest
    @EnumSource
    void nothingIsRepeatedInAnyAckMode(AckMode mode) {
        for (Delay delay : Delay.values()) {
            // The container allows no batch listener in this mode.
            if (mode != AckMode.RECORD || delay != Delay.SLOW_BATCH) {
                start(
                        delay,
                        service -> service.containerProperties(container -> {
                            container.setAckMode(mode);
                            container.setAckCount(4);
                        }));
            }
        }
        assertAllClean();
    }

    /** The other tests have the default, an eager group. */
    @ParameterizedTest
    @EnumSource(names = {"COOPERATIVE", "CONSUMER"})
    void nothingIsRepeatedUnderAnyProtocol(Protocol protocol) {
        startAll(service -> service.protocol(protocol));
        assertAllClean();
    }

    @Test
    void nothingIsRepeatedInATransaction() {
        startAll(service -> inTransactions(service).container(container -> {
            container.setCommonErrorHandler(null);
            container.setAfterRollbackProcessor(new DefaultAfterRollbackProcessor<>(backOff()));
        }));
        assertAllClean();
    }

    @Test
    void autoCommitCoversNothingUnfinished() {
        startAll(Services::withAutoCommit);
        assertAllClean();
    }

    @Test
    void withoutKeepAliveEachOfThemEvicts() {
        startAll(service -> service.watchdog("keep-alive", "off"));
        for (Trial trial : trials) {
            Wait.until(
                    "an eviction over " + trial.delay,
                    () -> trial.scenario.ledger().evictions() > 0);
        }
    }

    @Test
    void autoCommitCoversNothingUnfinishedAfterACut() {
        try (Scenario scenario = new Scenario(1)) {
            scenario.topic().send(6);
            withAutoCommit(keptAlive(scenario))
                    .protocol(Protocol.COOPERATIVE)
                    .onRecord(record -> scenario.handle(record, record.offset() == 3 ? 5500 : 300))
                    .start();

            scenario.finish().assertClean();
        }
    }

    private void startAll(UnaryOperator<ServiceBuilder> variant) {
        for (Delay delay : Delay.values()) {
            start(delay, variant);
        }
    }

    private void start(Delay delay, UnaryOperator<ServiceBuilder> variant) {
        Scenario scenario = new Scenario();
        AtomicBoolean delayed = new AtomicBoolean();
        scenario.topic().send(delay == Delay.SLOW_BATCH ? 200 : 10);
        ServiceBuilder service = keptAlive(scenario)
                .container(container -> container.setCommonErrorHandler(new DefaultErrorHandler(backOff())));
        if (delay == Delay.SLOW_BATCH) {
            service.property("spring.kafka.listener.type", "batch").listener(turningSlow(scenario, delayed));
        } else {
            service.listener(delayingOneRecord(delay, scenario, delayed));
        }
        trials.add(new Trial(delay, scenario, variant.apply(service).start(), delayed));
    }

    private static AcknowledgingMessageListener<String, String> delayingOneRecord(
            Delay delay, Scenario scenario, AtomicBoolean delayed) {
        return (record, ack) -> {
            boolean now = record.offset() == 2 && delayed.compareAndSet(false, true);
            if (now && delay == Delay.BACK_OFF) {
                throw new IllegalStateException("The first attempt fails");
            }
            scenario.handle(record, now ? 11_000 : 0);
            acknowledge(ack);
        };
    }

    /** Quick until the slices have grown; then one of them takes 7 s. */
    private static BatchAcknowledgingMessageListener<String, String> turningSlow(
            Scenario scenario, AtomicBoolean delayed) {
        return (records, ack) -> {
            boolean now = records.size() >= 20 && delayed.compareAndSet(false, true);
            scenario.handleAll(records, now ? 7000 / records.size() : 0);
            acknowledge(ack);
        };
    }

    private static void acknowledge(Acknowledgment ack) {
        if (ack != null) {
            ack.acknowledge();
        }
    }

    private static BackOff backOff() {
        return new FixedBackOff(7000, 1);
    }

    private void assertAllClean() {
        for (Trial trial : trials) {
            trial.scenario.awaitHandled(trial.scenario.topic().sent().size());
            assertThat(trial.delayed).as("%s happened", trial.delay).isTrue();
            assertThat(trial.service.events(Departure.class))
                    .as("departures over %s", trial.delay)
                    .isEmpty();
            if (WAITING_MODES.contains(
                    trial.service.container().getContainerProperties().getAckMode())) {
                trial.service.close();
            }
            trial.scenario.finish().assertClean();
        }
    }
}
