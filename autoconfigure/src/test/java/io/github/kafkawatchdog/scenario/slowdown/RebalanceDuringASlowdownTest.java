package io.github.kafkawatchdog.scenario.slowdown;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;

/** Stock is evicted by such a slice and repeats all of it, at least once. */
@SideBySide
class RebalanceDuringASlowdownTest extends Slowdown {

    private static final int SLOW = 400;

    @ParameterizedTest
    @EnumSource
    void aMemberJoins(Protocol protocol) {
        Service second = member(protocol)
                .property("spring.kafka.listener.auto-startup", false)
                .start();
        Service first = member(protocol).start();
        warmUpAndSend(first, SLOW);
        scenario.awaitHandled(QUICK + 100);
        second.container().start();

        Findings findings = scenario.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(findings.repeated())
                .as("the partition that moved, once")
                .hasSizeLessThanOrEqualTo(SLOW / 2)
                .doesNotHaveDuplicates();
    }

    /** As after an eviction, so that a database transaction around it rolls back. */
    @Test
    void theListenersOwnCommitFailsIfAPartitionHasMoved() {
        CompletableFuture<Throwable> outcome = new CompletableFuture<>();
        BatchConsumerAwareMessageListener<String, String> listener = (records, consumer) -> {
            work(records, 20);
            Throwable failure = catchThrowable(consumer::commitSync);
            if (records.size() == SLOW && isSlow(records.get(0))) {
                outcome.complete(failure);
            }
        };
        Service second = member(Protocol.COOPERATIVE)
                .property("spring.kafka.listener.auto-startup", false)
                .start();
        warmUpAndSend(
                service().protocol(Protocol.COOPERATIVE).listener(listener).start(), SLOW);
        scenario.awaitHandled(QUICK + 100);
        second.container().start();

        assertThat(Wait.result(outcome)).isInstanceOf(CommitFailedException.class);
        scenario.finish().assertSafe();
    }

    @ParameterizedTest
    @EnumSource
    void aMemberLeaves(Protocol protocol) {
        Service first = member(protocol).start();
        Service second = member(protocol).start();
        Wait.until(
                "a partition each",
                () -> Stream.of(first, second)
                        .allMatch(it -> it.container().getAssignedPartitions().size() == 1));
        int partition =
                first.container().getAssignedPartitions().iterator().next().partition();
        first.inOneFetch(() -> topic.sendTo(partition, QUICK));
        scenario.finish();
        first.inOneFetch(() -> topic.sendTo(partition, SLOW));
        Wait.until("keep-alive", () -> report(first).gap().keptAlive());
        second.close();

        scenario.finish().assertClean();
    }

    @ParameterizedTest
    @EnumSource
    void aCallThatEndsInTimeIsNotDisturbed(Protocol protocol) {
        Service second = member(protocol)
                .property("spring.kafka.listener.auto-startup", false)
                .start();
        Service first = service()
                .protocol(protocol)
                .consumer("max.poll.interval.ms", 12_000)
                .onBatch(records -> {
                    long until = System.nanoTime() + Duration.ofMillis(9300).toNanos();
                    work(records, 0);
                    while (ledger.handled() == QUICK + 100 && System.nanoTime() - until < 0) {
                        Wait.sleep(20);
                    }
                })
                .start();
        warmUpAndSend(first, 100);
        scenario.awaitHandled(QUICK + 100);
        second.container().start();

        Wait.until("the join", () -> !second.container().getAssignedPartitions().isEmpty());
        scenario.finish().assertClean();
    }

    private ServiceBuilder member(Protocol protocol) {
        return service().protocol(protocol).onBatch(records -> work(records, 20));
    }
}
