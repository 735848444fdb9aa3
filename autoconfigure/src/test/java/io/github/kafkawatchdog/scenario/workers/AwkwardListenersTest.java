package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Listeners that seek at once, are interrupted, or leave records unacknowledged, on one partition. */
@SideBySide
class AwkwardListenersTest {

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;

    private ServiceBuilder acknowledging(int workers, Predicate<ConsumerRecord<String, String>> listener) {
        return work.service(workers)
                .containerProperties(properties -> properties.setAckMode(AckMode.MANUAL))
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                    scenario.handle(record, 0);
                    if (listener.test(record)) {
                        ack.acknowledge();
                    }
                });
    }

    private static DefaultErrorHandler keepingForEver() {
        DefaultErrorHandler handler = new DefaultErrorHandler(new FixedBackOff(50, Long.MAX_VALUE));
        handler.setSeekAfterError(false);
        return handler;
    }

    @Test
    void twoSeeksBackAtOnceLoseNothing() {
        scenario.topic().sendKeyed(30, number -> number >= 10 && number < 20 ? "a" : "key-" + number);
        CompletableFuture<Void> atTwentyFive = new CompletableFuture<>();
        CompletableFuture<Void> soughtToNine = new CompletableFuture<>();
        ConsumerAwareMessageListener<String, String> listener = (record, consumer) -> {
            if (record.offset() == 10 && !soughtToNine.isDone()) {
                Wait.result(atTwentyFive);
                consumer.pause(consumer.assignment());
                consumer.seek(scenario.topic().partition(0), 9);
                soughtToNine.complete(null);
            } else if (record.offset() == 25 && atTwentyFive.complete(null)) {
                Wait.result(soughtToNine);
                consumer.seek(scenario.topic().partition(0), 24);
                consumer.resume(consumer.assignment());
            }
            scenario.handle(record, 5);
        };

        work.service(2).watchdog("order", "key").listener(listener).start();

        work.finishSafely();
    }

    @Test
    void anInterruptCostsOneAttemptAndNoRecord() {
        work.send(200);

        work.service(4)
                .onRecord(record -> work.attempt(record, attempt -> {
                    if (record.offset() == 10 && attempt == 1) {
                        Thread.currentThread().interrupt();
                    }
                    scenario.handle(record, 10);
                }))
                .start();

        work.finishCleanly();
        assertThat(work.attempts(work.id(0, 10))).isEqualTo(2);
    }

    @Test
    void moreUnacknowledgedRecordsThanTheMetadataListsDoNotStopThePartition() {
        scenario.topic().sendKeyed(12_100, number -> "key-" + number);

        acknowledging(4, record -> record.offset() >= 12_000).start();

        scenario.awaitHandled(12_100);
        assertThat(scenario.ledger().findings().lost()).isEmpty();
    }

    @Test
    void theNextRecordOfAQuietTopicGoesToTheWorkerThatLeftOneUnacknowledged() {
        scenario.topic().sendKeyed(1, number -> "first");
        acknowledging(64, record -> record.offset() > 0).start();
        scenario.awaitHandled(1);

        Wait.until("a commit past it", () -> {
            scenario.topic().sendKeyed(1, number -> "key-" + number);
            Wait.sleep(150);
            return work.committed(0) > 0;
        });

        assertThat(work.handled()).isLessThan(30);
    }

    @Test
    void aKeyDoesNotEndOnAnOlderRecordAfterARestart() {
        scenario.topic().sendKeyed(2, number -> "a");
        Service service = acknowledging(4, record -> work.handled() > 1).start();
        scenario.awaitHandled(2);

        service.container().stop();
        service.container().start();

        work.finishSafely();
        assertThat(service.handlings()).extracting(it -> it.record().offset()).endsWith(1L);
    }

    @Test
    void aRecordThatItsContainerKeepsIsNotRetriedWhileItsPartitionIsPaused() {
        work.send(1);
        Service service = work.service(2)
                .container(container -> container.setCommonErrorHandler(keepingForEver()))
                .onRecord(record -> work.attempt(record, attempt -> {
                    throw new IllegalStateException("not yet");
                }))
                .start();
        Wait.until("a retry", () -> work.attempts(work.id(0, 0)) > 1);

        service.container().pausePartition(scenario.topic().partition(0));
        Wait.until(
                "the pause",
                () -> service.container().isPartitionPaused(scenario.topic().partition(0)));
        int attempts = work.attempts(work.id(0, 0));
        Wait.sleep(1000);
        assertThat(work.attempts(work.id(0, 0))).isEqualTo(attempts);

        service.container().resumePartition(scenario.topic().partition(0));
        Wait.until("more retries", () -> work.attempts(work.id(0, 0)) > attempts + 2);
    }

    /** At this interval, a rebalance would wait 150 s for it. */
    @Test
    void aRecordThatItsContainerKeepsDoesNotHoldUpARebalance() {
        work.send(1);
        Service service = work.service(2)
                .protocol(Protocol.EAGER)
                .consumer("max.poll.interval.ms", 300_000)
                .container(container -> container.setCommonErrorHandler(keepingForEver()))
                .onRecord(record -> work.attempt(record, attempt -> {
                    throw new IllegalStateException("not yet");
                }))
                .start();
        Wait.until("a retry", () -> work.attempts(work.id(0, 0)) > 1);

        service.container().enforceRebalance();

        Wait.until("the rebalance", () -> service.events(Rebalance.class).size() == 2);
    }

    @Test
    void aResumeEndsThePausesWaitAndAStopEndsTheRebalances() {
        scenario.topic().sendKeyed(200, number -> "key-" + number);
        CompletableFuture<Void> over = new CompletableFuture<>();
        Service service = work.service(2)
                .protocol(Protocol.EAGER)
                .consumer("max.poll.interval.ms", 300_000)
                .property("spring.lifecycle.timeout-per-shutdown-phase", "6s")
                .containerProperties(properties -> properties.setShutdownTimeout(6000))
                .onRecord(record -> {
                    if (record.offset() == 0) {
                        over.join();
                    }
                    work.handle(record, 10);
                })
                .start();
        try {
            scenario.awaitHandled(10);
            service.container().pause();
            Wait.sleep(300);
            service.container().resume();
            int handled = work.handled();
            Wait.patiently("work before the pause's wait is over")
                    .atMost(Duration.ofSeconds(4))
                    .until(() -> work.handled() > handled + 1);

            service.container().enforceRebalance();
            Wait.until(
                    "the revocation",
                    () -> !service.events(PartitionsChanged.class).stream()
                            .allMatch(it -> it.change() == PartitionsChanged.Change.ASSIGNED));
            service.container().stop(() -> {});

            Wait.until(
                    "the stop",
                    () -> !service.events(ConsumerStoppedEvent.class).isEmpty());
            assertThat(work.commitOf(0).metadata()).startsWith("kwd:1:");
        } finally {
            over.complete(null);
        }
    }
}
