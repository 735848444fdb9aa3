package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** A safe break stays safe where the container, or the listener, works from a copy of the batch. */
@SideBySide
class SafeBreakLimitsTest extends Overload {

    private static final int QUICK = 1500;

    /** Spring acknowledges the end of its copy. */
    @Test
    void theCommitOfASubBatchNeverCoversWhatWasHandedBack() {
        topic.sendTo(0, QUICK + RECORDS);
        AtomicBoolean failed = new AtomicBoolean();
        ServiceBuilder builder = service()
                .containerProperties(properties -> properties.setSubBatchPerPartition(true))
                .container(
                        container -> container.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(800, 2))))
                .onBatch(records -> Budget.within(records).forEach(record -> {
                    if (Topic.number(record) == QUICK + 90 && !failed.getAndSet(true)) {
                        throw new BatchListenerFailedException("Fails once", record);
                    }
                    turnSlow(record);
                }));

        assertProtected(builder.start());
        assertThat(failed).isTrue();
    }

    /** The rest then lies before the records that are done, so handing it back would repeat those for ever. */
    @Test
    void aListenerThatSortsItsBatchGetsThroughIt() {
        topic.sendTo(0, QUICK + 100);
        service()
                .onBatch(records -> {
                    List<ConsumerRecord<String, String>> newestFirst = new ArrayList<>(records);
                    Collections.reverse(newestFirst);
                    Budget.within(newestFirst).forEach(this::turnSlow);
                })
                .start();

        Findings findings = scenario.finish();
        assertThat(findings.lost()).isEmpty();
        assertThat(findings.committedAhead()).isEmpty();
        assertThat(findings.repeated()).isEmpty();
    }

    @Test
    void aWholeBatchRetryLeavesOutWhatWasHandedBack() {
        topic.send(QUICK + RECORDS);
        AtomicBoolean failed = new AtomicBoolean();
        service()
                .onBatch(records -> {
                    Budget.within(records).forEach(this::turnSlow);
                    if (ledger.handled() > QUICK && !failed.getAndSet(true)) {
                        throw new IllegalStateException("Fails once");
                    }
                })
                .start();

        Findings findings = scenario.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(findings.repeated()).isNotEmpty().doesNotHaveDuplicates();
    }

    private void turnSlow(ConsumerRecord<String, String> record) {
        scenario.handle(record, ledger.handled() < QUICK ? 0 : COST);
    }
}
