package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.AcknowledgingMessageListener;

/** What workers do about a failing dependency when nothing but their number is set. */
@SideBySide
class NoSettingTest {

    @AutoClose
    final DependentWork work = new DependentWork();

    final Dependency dependency = work.dependency;

    /** One thread gives a record up after two back-offs, so it could not have given up more in the time. */
    @ParameterizedTest
    @CsvSource({"RECORD,true", "RECORD,false", "PAUSING_BACK_OFF,true"})
    void anOutageCostsNoMoreRecordsThanOnOneThread(ListenerKind kind, boolean workers) {
        work.send(600);
        dependency.takeMillis(20);
        dependency.setAtCall(100, Dependency.State.REFUSES);
        ServiceBuilder service =
                workers ? work.service(32) : work.scenario.service().stock();
        if (kind == ListenerKind.RECORD) {
            work.start(service, 300);
        } else {
            kind.start(work, service);
        }
        Wait.until("the outage", () -> dependency.refused() > 0);
        long since = System.nanoTime();
        Wait.sleep(8000);
        dependency.takeMillis(1);
        dependency.set(Dependency.State.UP);
        double seconds = DependentWork.secondsSince(since);

        work.finishSafely();
        System.out.printf(
                "%s %s: %d given up in %.1f s%n",
                kind, workers ? "on 32 workers" : "in stock", work.givenUp.size(), seconds);
        assertThat((double) work.givenUp.size()).isLessThanOrEqualTo(2 + seconds / 0.6);
    }

    /** Four workers and twelve records in a back-off that outlasts the test: all other keys finish, four at a time. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBackOffOrANackHoldsNoWorker(boolean nacks) {
        Set<Long> failing = Set.of(10L, 30L, 50L, 70L);
        Duration wait = Duration.ofMinutes(10);
        work.send(300);
        ServiceBuilder builder = work.service(4).bean(work.handler(wait.toMillis(), 1));
        if (nacks) {
            builder.property("spring.kafka.listener.ack-mode", "manual")
                    .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                        if (failing.contains(record.offset())) {
                            ack.nack(wait);
                        } else {
                            dependency.call(record);
                            ack.acknowledge();
                        }
                    });
        } else {
            IntStream.range(0, 300)
                    .filter(number -> failing.contains(number / 3L))
                    .forEach(dependency.poison::add);
            builder.onRecord(dependency::call);
        }
        Service service = builder.start();
        work.scenario.awaitHandled(288);

        CompletableFuture<Void> release = new CompletableFuture<>();
        dependency.answerAfter(release);
        work.send(30);
        Wait.until("four calls at once", () -> dependency.running() == 4);
        WorkersView.Snapshot snapshot = DependentWork.workersOf(service).snapshot();
        release.complete(null);

        assertThat(snapshot.calls()).hasSize(4);
        assertThat(snapshot.failing()).hasSize(12);
        assertThat(work.scenario.committed().values()).allMatch(offset -> offset <= 10);
    }
}
