package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ConsumerStoppingEvent;
import org.springframework.kafka.listener.BatchListenerFailedException;

/**
 * Why a cooperative group repeats records although every member leaves gracefully.
 *
 * <p>A cooperative member goes on working while its join is in flight, and until the round ends its client refuses every
 * commit. The container keeps those offsets for after its next poll. If it is stopped first, it leaves without polling
 * again and the offsets go with it. The watchdog sees the round through, for a bounded time, and commits them.
 */
@SideBySide
class CooperativeLeaveTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    final Work work = new Work(scenario, 20);
    final Hang slowMember = new Hang();
    final AtomicInteger refused = new AtomicInteger();
    volatile int refusedBeforeTheRound = Integer.MAX_VALUE;

    @Test
    void stockRepeatsWhatItHandledDuringTheRound() {
        Service leaver = stopDuringARound(ServiceBuilder::stock, it -> it.onRecord(work), ConsumerStoppingEvent.class);

        assertRepeatsOnlyTheWorkOf(leaver);
    }

    @ParameterizedTest
    @EnumSource
    void theWatchdogCommitsItBeforeLeaving(Listener listener) {
        stopDuringARound(service -> service, it -> listener.of(it, work), ConsumerStoppingEvent.class);

        work.finish().assertClean();
    }

    /** The handler commits up to the failed record, ignores a refusal, and seeks. */
    @Test
    void theWatchdogCommitsWhatAnErrorHandlerCouldNot() {
        stopDuringARound(service -> service, it -> it.onBatch(this::failAtTheLast), ConsumerStoppingEvent.class);

        work.finish().assertClean();
    }

    /** The container has kept the refused commit of an earlier batch, and makes it again on its way out. */
    @Test
    void anOlderRefusedCommitDoesNotUndoAnErrorHandlers() {
        stopDuringARound(
                service -> service,
                it -> it.onBatch(records -> {
                    if (refused.get() > refusedBeforeTheRound) {
                        failAtTheLast(records);
                    } else {
                        records.forEach(work);
                    }
                }),
                ConsumerStoppingEvent.class);

        work.finish().assertClean();
    }

    private void failAtTheLast(List<ConsumerRecord<String, String>> records) {
        int done = Math.max(1, records.size() - 1);
        records.subList(0, done).forEach(work);
        if (done < records.size()) {
            throw new BatchListenerFailedException("not yet", done);
        }
    }

    @Test
    void aRoundThatOutlastsItsPatienceIsRepeatedAsInStock() {
        Service leaver = stopDuringARound(service -> service, it -> it.onRecord(work), Departure.class);

        assertRepeatsOnlyTheWorkOf(leaver);
    }

    private void assertRepeatsOnlyTheWorkOf(Service leaver) {
        Findings findings = work.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(findings.repeated())
                .isNotEmpty()
                .isSubsetOf(leaver.handlings().stream().map(Handling::record).toList());
    }

    /** Another member's slow call keeps the round open until the leaver publishes the given event. */
    private Service stopDuringARound(
            UnaryOperator<ServiceBuilder> variant, UnaryOperator<ServiceBuilder> listening, Class<?> roundEndsAt) {
        scenario.topic().send(1600);
        try (slowMember) {
            Service other = variant.apply(member())
                    .onRecord(work.andThen(record -> slowMember.point()))
                    .start();
            Work.awaitShareOf(other, 1);
            Service leaver = listening
                    .apply(variant.apply(member()))
                    .decorateClient(SyncCommits.through(commit -> {
                        try {
                            return commit.proceed();
                        } catch (RebalanceInProgressException e) {
                            refused.incrementAndGet();
                            throw e;
                        }
                    }))
                    .start();
            Work.awaitShareOf(leaver, 30);

            slowMember.begin();
            refusedBeforeTheRound = refused.get();
            leaver.container().enforceRebalance();
            Wait.until("a few refused commits", () -> refused.get() >= refusedBeforeTheRound + 4);
            leaver.container().stop(() -> {});
            Wait.until("the leaver's stop", () -> !leaver.events(roundEndsAt).isEmpty());
            return leaver;
        }
    }

    private ServiceBuilder member() {
        return scenario.service()
                .protocol(Protocol.COOPERATIVE)
                .consumer("max.poll.interval.ms", 30_000)
                .watchdog("budget", "1600ms")
                .consumer("max.poll.records", 20);
    }
}
