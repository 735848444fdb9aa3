package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Transactions on either side: the listener's own, and those of whoever wrote its input. */
@SideBySide
class TransactionsTest extends Overload {

    @ParameterizedTest
    @EnumSource
    void outputIsWrittenExactlyOnceDespiteARollback(Kind kind) {
        int records = 100;
        topic.send(records);
        Topic output = scenario.broker().newTopic("output", 1);
        AtomicBoolean failed = new AtomicBoolean();
        ServiceBuilder builder =
                readingCommitted().property("spring.kafka.producer.transaction-id-prefix", topic.name());
        Service service = kind.listen(builder, record -> {
                    template().send(output.name(), record.value());
                    if (Topic.number(record) == 41 && failed.compareAndSet(false, true)) {
                        template().flush();
                        throw new IllegalStateException("Rolls back output that has reached the broker");
                    }
                    scenario.handle(record, 50);
                })
                .start();

        Findings findings = scenario.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(failed).isTrue();
        assertThat(cuts(service)).isPositive();
        assertThat(output.read()).hasSize(records).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @EnumSource
    void holesInTheOffsetsAreSteppedOver(Kind kind) {
        topic.sendWithHoles(20, RECORDS / 10);

        assertProtected(kind.listen(readingCommitted(), this::work).start());
        assertThat(ledger.handlings()).extracting(Handling::record).containsExactlyInAnyOrderElementsOf(topic.sent());
    }

    @ParameterizedTest
    @EnumSource
    void aRewindLandsRightBetweenHoles(Kind kind) {
        topic.sendWithHoles(20, RECORDS / 10);
        ServiceBuilder builder = readingCommitted()
                .consumer("enable.auto.commit", true)
                .consumer("auto.commit.interval.ms", 100)
                .property("spring.kafka.listener.poll-timeout", "200ms");

        assertProtected(kind.listen(builder, this::work).start());
        assertThat(ledger.handled()).isEqualTo(RECORDS);
    }

    @ParameterizedTest
    @EnumSource
    void fixTxOffsetsSkipsTrailingMarkersButNoRecord(Kind kind) {
        topic.sendWithHoles(19, RECORDS / 10);
        ServiceBuilder builder = readingCommitted().containerProperties(properties -> properties.setFixTxOffsets(true));

        assertProtected(kind.listen(builder, this::work).start());
        Wait.until("no lag", () -> scenario.committed().equals(topic.endOffsets()));
    }

    private ServiceBuilder readingCommitted() {
        return service().consumer("isolation.level", "read_committed");
    }
}
