package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.internal.workers.schedule.MemoryBounds;
import io.github.kafkawatchdog.testkit.ChildJvm;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.kafka.listener.DefaultErrorHandler;

/** Members come, go and die while the dependency is down. */
@SideBySide
class OutageInAGroupTest {

    @AutoClose
    final DependentWork work = new DependentWork();

    final Scenario scenario = work.scenario;
    final Dependency dependency = work.dependency;

    /** Each step ends while the dependency is down, with a back-off and a bound that both outlast the test. */
    @ParameterizedTest
    @CsvSource({"EAGER,16", "COOPERATIVE,16", "CONSUMER,16", "EAGER,1"})
    void aJoinALeaveAndAStopDoNotWaitForTheDependency(Protocol protocol, int workers) {
        work.send(600);
        dependency.setAtCall(50, Dependency.State.REFUSES);
        Service first = start(protocol, workers);
        DependentWork.awaitOutage(first);

        Service second = start(protocol, workers);
        double join = timed(() -> Wait.until("the join", () -> owned(second) > 0 && owned(first) + owned(second) == 3));
        DependentWork.awaitOutage(second);
        double leave = timed(() -> {
            first.close();
            Wait.until("the leave", () -> owned(second) == 3);
        });
        double stop = timed(second.container()::stop);
        assertThat(second.container().isRunning()).isFalse();
        Wait.until("an empty group", () -> scenario.members() == 0);

        dependency.set(Dependency.State.UP);
        second.container().start();
        work.finishCleanly();
        assertThat(work.givenUp).isEmpty();
        System.out.printf(
                "%s on %d in an outage: join %.1f s, leave %.1f s, stop %.1f s%n",
                protocol, workers, join, leave, stop);
    }

    private Service start(Protocol protocol, int workers) {
        return work.start(work.patientService(workers).protocol(protocol), 600_000);
    }

    private static int owned(Service service) {
        return service.container().getAssignedPartitions().size();
    }

    private static double timed(Runnable step) {
        long since = System.nanoTime();
        step.run();
        return DependentWork.secondsSince(since);
    }

    @Test
    void aKilledProcessLeavesEveryFailingRecordToTheNextOwner() {
        work.send(300);
        List<String> arguments =
                List.of(scenario.broker().address(), scenario.topic().name(), scenario.group());
        try (ChildJvm child = new ChildJvm(Child.class, arguments, this::noteHandled)) {
            Wait.until("the child's outage", () -> child.lines().contains(Child.OUTAGE));
            child.close();
            assertThat(child.awaitExit()).isEqualTo(137);
            assertThat(child.lines()).doesNotContain(Child.GIVEN_UP);
        }
        assertThat(scenario.ledger().handled()).isEqualTo(Child.SUCCESSES);

        work.start(work.patientService(16), 0);

        work.finishSafely();
        assertThat(work.givenUp).isEmpty();
    }

    private void noteHandled(String line) {
        if (line.startsWith(Child.HANDLED)) {
            String[] words = line.split(" ");
            RecordId record =
                    new RecordId(scenario.topic().partition(Integer.parseInt(words[1])), Long.parseLong(words[2]));
            scenario.ledger().add(new Handling("child/1", record, System.nanoTime(), System.nanoTime()));
        }
    }

    static final class Child {

        static final int SUCCESSES = 50;
        static final String HANDLED = "handled ";
        static final String OUTAGE = "outage";
        static final String GIVEN_UP = "given up";

        public static void main(String[] arguments) {
            AtomicInteger calls = new AtomicInteger();
            DependentWork.awaitOutage(
                    new ServiceBuilder("child", arguments[0], arguments[1], arguments[2], new Ledger())
                            .watchdog("workers", 16)
                            .watchdog("outage", "10m")
                            .bean(new DefaultErrorHandler((record, failure) -> System.out.println(GIVEN_UP)))
                            .onRecord(record -> {
                                if (calls.incrementAndGet() > SUCCESSES) {
                                    throw new IllegalStateException("The dependency is down");
                                }
                                System.out.println(HANDLED + record.partition() + " " + record.offset());
                            })
                            .start());
            System.out.println(OUTAGE);
        }
    }

    /** The keys make up the bytes, since a value is a number. */
    @Test
    void aBacklogBeyondTheBufferAndAnOutageBeyondTheIntervalCostNeitherMemoryNorMembership() {
        String padding = "k".repeat(100_000);
        int records = (int) (2 * MemoryBounds.MOST / padding.length());
        scenario.topic().sendKeyed(records, number -> padding + number);
        dependency.set(Dependency.State.REFUSES);
        Service service = work.start(work.patientService(16), 0);
        DependentWork.awaitOutage(service);
        Workers<?, ?> workers = DependentWork.workersOf(service);
        AtomicLong mostBytes = new AtomicLong();
        long since = System.nanoTime();
        Wait.until("a full buffer, and twice the interval", () -> {
            WorkersView.Snapshot snapshot = workers.snapshot();
            mostBytes.accumulateAndGet(snapshot.bytes(), Math::max);
            return DependentWork.secondsSince(since) > 8
                    && snapshot.partitions().stream().allMatch(it -> it.bound() == WorkersView.Bound.MEMORY);
        });

        dependency.set(Dependency.State.UP);

        assertThat(scenario.finish())
                .extracting(Findings::lost, Findings::committedAhead, Findings::repeated, Findings::evictions)
                .containsOnly(List.of());
        assertThat(work.givenUp).isEmpty();
        assertThat(mostBytes.get()).isLessThanOrEqualTo(MemoryBounds.MOST);
        System.out.printf("A backlog of 64 MiB in an outage: %.1f MiB buffered%n", mostBytes.get() / 1048576.0);
    }
}
