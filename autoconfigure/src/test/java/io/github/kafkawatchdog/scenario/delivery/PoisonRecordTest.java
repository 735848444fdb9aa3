package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.BackOffHandler;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ConsumerRecordRecoverer;
import org.springframework.kafka.listener.ContainerPausingBackOffHandler;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.ListenerContainerPauseService;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.util.backoff.BackOff;
import org.springframework.util.backoff.FixedBackOff;

/** A record that always fails gets exactly the attempts that it gets without the watchdog. */
@SideBySide
class PoisonRecordTest {

    /** Neighbours in one partition, one in the other, and the very last record. */
    private static final Set<Integer> POISON = Set.of(60, 62, 131, Overload.RECORDS - 1);

    private static final BackOff TWO_RETRIES = new FixedBackOff(50, 2);

    enum Retry {
        SEEKING,
        NOT_SEEKING,
        PAUSING,
        PAUSING_NOT_SEEKING,
        AFTER_ROLLBACK
    }

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @ParameterizedTest(name = "{0} listener, {1}")
    @CsvSource(textBlock = """
            RECORD, SEEKING
            RECORD, NOT_SEEKING
            RECORD, PAUSING
            RECORD, PAUSING_NOT_SEEKING
            RECORD, AFTER_ROLLBACK
            BATCH,  SEEKING
            BATCH,  NOT_SEEKING
            BATCH,  PAUSING
            """)
    void whenTheListenerNamesTheRecord(Kind kind, Retry retry) {
        Outcome stock = run(false, POISON, retry, kind, true);
        Outcome guarded = run(true, POISON, retry, kind, true);

        guarded.findings().assertClean();
        assertThat(guarded.attempts()).isEqualTo(stock.attempts()).containsOnlyKeys(POISON);
        assertThat(guarded.recovered()).containsExactlyInAnyOrderElementsOf(POISON);
    }

    /** Spring repeats the whole call, polling paused in between, and then gives all its records to the recoverer. */
    @Test
    void whenTheWholeBatchIsRetried() {
        Outcome stock = run(false, Set.of(60), Retry.SEEKING, Kind.BATCH, false);
        Outcome guarded = run(true, Set.of(60), Retry.SEEKING, Kind.BATCH, false);

        guarded.findings().assertSafe();
        assertThat(guarded.findings().evictions()).isEmpty();
        assertThat(guarded.attempts()).isEqualTo(stock.attempts()).containsEntry(60, 3);
        assertThat(guarded.recovered())
                .contains(60)
                .hasSizeLessThan(stock.recovered().size());
    }

    private record Outcome(Findings findings, Map<Integer, Integer> attempts, List<Integer> recovered) {}

    /** The stock run does its work at no cost, or it would never finish. */
    private Outcome run(boolean watchdog, Set<Integer> poison, Retry retry, Kind kind, boolean named) {
        try (Scenario scenario = new Scenario()) {
            scenario.topic().send(Overload.RECORDS);
            Map<Integer, Integer> attempts = new ConcurrentHashMap<>();
            List<Integer> recovered = new CopyOnWriteArrayList<>();
            ServiceBuilder service = scenario.service().watchdog("enabled", watchdog);
            if (!watchdog) {
                service.consumer("max.poll.interval.ms", 60_000);
            }
            retrying(service, retry, (record, failure) -> {
                recovered.add(Integer.valueOf((String) record.value()));
                scenario.ledger().excuse(RecordId.of(record));
            });
            kind.listen(service, record -> {
                        if (!poison.contains(Topic.number(record))) {
                            scenario.handle(record, watchdog ? Overload.COST : 0);
                            return;
                        }
                        attempts.merge(Topic.number(record), 1, Integer::sum);
                        // Long enough that a cut is due while the error handler drains the batch.
                        Wait.sleep(watchdog ? 210 : 0);
                        throw kind == Kind.BATCH && named
                                ? new BatchListenerFailedException("Poison", record)
                                : new IllegalStateException("Poison");
                    })
                    .start();
            return new Outcome(scenario.finish(), attempts, recovered);
        }
    }

    private void retrying(ServiceBuilder service, Retry retry, ConsumerRecordRecoverer recoverer) {
        if (retry == Retry.AFTER_ROLLBACK) {
            service.property("spring.kafka.producer.transaction-id-prefix", UUID.randomUUID());
            service.context(context -> service.container(
                    container -> container.setAfterRollbackProcessor(new DefaultAfterRollbackProcessor<>(
                            recoverer, TWO_RETRIES, context.getBean(KafkaTemplate.class), true))));
            return;
        }
        BackOffHandler backOff = retry == Retry.PAUSING || retry == Retry.PAUSING_NOT_SEEKING
                ? new ContainerPausingBackOffHandler(
                        new ListenerContainerPauseService(null, new ConcurrentTaskScheduler(timer)))
                : null;
        DefaultErrorHandler handler = new DefaultErrorHandler(recoverer, TWO_RETRIES, backOff);
        handler.setSeekAfterError(retry == Retry.SEEKING || retry == Retry.PAUSING);
        service.container(container -> container.setCommonErrorHandler(handler));
    }
}
