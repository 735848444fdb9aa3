package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.BatchAcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.support.Acknowledgment;

/** However offsets get committed, they never run ahead of the work and they reach the end. */
@SideBySide
class CommitsTest extends Overload {

    private static final int NACKED = 101;

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService otherThreads = Executors.newScheduledThreadPool(2);

    @BeforeEach
    void send() {
        topic.send(RECORDS);
    }

    @ParameterizedTest(name = "{0} listener, ack mode {1}, sync {2}")
    @CsvSource(textBlock = """
            RECORD, RECORD,           true
            RECORD, RECORD,           false
            RECORD, BATCH,            false
            RECORD, TIME,             true
            RECORD, COUNT,            true
            RECORD, COUNT_TIME,       true
            RECORD, MANUAL,           true
            RECORD, MANUAL_IMMEDIATE, true
            RECORD, MANUAL_IMMEDIATE, false
            BATCH,  BATCH,            false
            BATCH,  TIME,             true
            BATCH,  COUNT,            true
            BATCH,  COUNT_TIME,       true
            BATCH,  MANUAL,           true
            BATCH,  MANUAL_IMMEDIATE, true
            """)
    void everyAckMode(Kind kind, AckMode mode, boolean sync) {
        ServiceBuilder builder = acking(mode).containerProperties(properties -> {
            properties.setSyncCommits(sync);
            properties.setAckTime(700);
            properties.setAckCount(3);
        });
        Service service = kind.listen(
                        builder,
                        this::work,
                        (ack, consumer) -> Optional.ofNullable(ack).ifPresent(Acknowledgment::acknowledge))
                .start();

        scenario.awaitHandled(RECORDS);
        assertThat(scenario.committed()).as("commits along the way").isNotEmpty();
        assertThat(cuts(service)).isPositive();
        // The modes that count leave a remainder until the container stops.
        service.close();
        scenario.finish().assertClean();
    }

    @ParameterizedTest(name = "sleeping {0} ms")
    @ValueSource(ints = {0, 300})
    void aNackedRecordComesAgain(int sleep) {
        AtomicInteger nacks = new AtomicInteger();
        AcknowledgingMessageListener<String, String> listener = (record, ack) -> {
            if (Topic.number(record) == NACKED && nacks.incrementAndGet() <= 2) {
                // Long enough that the cut is due when Spring walks the batch again to find the record.
                Wait.sleep(250);
                ack.nack(Duration.ofMillis(sleep));
            } else {
                work(record);
                ack.acknowledge();
            }
        };

        assertProtected(acking(AckMode.MANUAL).listener(listener).start());
        assertThat(nacks).hasValue(3);
    }

    @ParameterizedTest(name = "sleeping {0} ms")
    @ValueSource(ints = {0, 300})
    void aNackedBatchResumesAtItsIndex(int sleep) {
        AtomicInteger nacks = new AtomicInteger();
        BatchAcknowledgingMessageListener<String, String> listener = (records, ack) -> {
            for (int index = 0; index < records.size(); index++) {
                if (Topic.number(records.get(index)) == NACKED && nacks.incrementAndGet() <= 2) {
                    ack.nack(index, Duration.ofMillis(sleep));
                    return;
                }
                work(records.get(index));
            }
            ack.acknowledge();
        };

        assertProtected(acking(AckMode.MANUAL).listener(listener).start());
        assertThat(nacks).hasValue(3);
    }

    @Test
    void aBatchMayBeAcknowledgedRecordByRecord() {
        BatchAcknowledgingMessageListener<String, String> listener = (records, ack) -> {
            for (int index = 0; index < records.size(); index++) {
                work(records.get(index));
                ack.acknowledge(index);
            }
        };

        assertProtected(acking(AckMode.MANUAL_IMMEDIATE).listener(listener).start());
    }

    @ParameterizedTest
    @EnumSource(names = {"MANUAL", "MANUAL_IMMEDIATE"})
    void acksMayComeOutOfOrderFromOtherThreads(AckMode mode) {
        AcknowledgingMessageListener<String, String> listener =
                (record, ack) -> finishLater(record).thenRun(ack::acknowledge);

        assertProtected(acking(mode)
                .containerProperties(properties -> properties.setAsyncAcks(true))
                .listener(listener)
                .start());
    }

    @Test
    void aListenerMayReturnAFuture() {
        assertProtected(service().bean(new FutureListener()).start());
    }

    @ParameterizedTest(name = "{0} listener, sync {1}")
    @CsvSource({"RECORD, true", "RECORD, false", "BATCH, true", "BATCH, false"})
    void aListenersOwnCommitCoversOnlyWhatItWasGiven(Kind kind, boolean sync) {
        Kind.Ending commit =
                sync ? (ack, consumer) -> consumer.commitSync() : (ack, consumer) -> consumer.commitAsync();

        assertProtected(kind.listen(acking(AckMode.MANUAL), this::work, commit).start());
    }

    @ParameterizedTest
    @EnumSource
    void autoCommitNeverCoversHeldRecordsEvenAtClose(Kind kind) {
        handOverHalfway(kind, Protocol.EAGER).assertSafe();
    }

    /** This client commits from a background thread, so the running slice may be covered, as a stock poll is. */
    @ParameterizedTest
    @EnumSource
    void autoCommitUnderTheConsumerProtocolLosesNothing(Kind kind) {
        assumeFalse(onBoot3(), "client 3.9 is only observed here");

        Findings findings = handOverHalfway(kind, Protocol.CONSUMER);

        assertThat(findings.reordered()).isEmpty();
    }

    private Findings handOverHalfway(Kind kind, Protocol protocol) {
        Supplier<Service> start = () -> kind.listen(service(), this::work)
                .protocol(protocol)
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .consumer("enable.auto.commit", true)
                .consumer("auto.commit.interval.ms", 100)
                .start();
        Service first = start.get();
        scenario.awaitHandled(100);
        first.close();
        assertThat(scenario.committed().values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isPositive()
                .isLessThanOrEqualTo(ledger.handled())
                .isLessThan(RECORDS);

        start.get();
        Wait.until("no record to be missing", () -> ledger.findings().lost().isEmpty());
        Findings findings = scenario.finish();
        assertThat(findings.evictions()).isEmpty();
        // Spring unsubscribes before it closes, so the client never auto-commits the last batch, which comes again.
        assertThat(findings.repeated()).hasSizeLessThan(60);
        return findings;
    }

    private ServiceBuilder acking(AckMode mode) {
        return service().containerProperties(properties -> properties.setAckMode(mode));
    }

    /** Starts the work on this thread and ends it on another, so that every third record is overtaken. */
    private CompletableFuture<Void> finishLater(ConsumerRecord<String, String> record) {
        long start = System.nanoTime();
        Wait.sleep(COST);
        return CompletableFuture.runAsync(
                () -> ledger.add(new Handling("only", RecordId.of(record), start, System.nanoTime())),
                job -> otherThreads.schedule(job, record.offset() % 3 == 0 ? 150 : 0, TimeUnit.MILLISECONDS));
    }

    class FutureListener {

        @KafkaListener(topics = "${topic}")
        CompletableFuture<Void> receive(ConsumerRecord<String, String> record) {
            return finishLater(record);
        }
    }
}
