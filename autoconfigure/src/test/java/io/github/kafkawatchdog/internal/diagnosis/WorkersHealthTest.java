package io.github.kafkawatchdog.internal.diagnosis;

import static io.github.kafkawatchdog.internal.diagnosis.FakeWorkers.OLDEST;
import static io.github.kafkawatchdog.internal.diagnosis.FakeWorkers.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.client.WorkersView.Bound;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.monitor.Death;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What health, the log and the report say of a workers' view, on a clock that the test moves. */
class WorkersHealthTest implements ConsumerMonitor.Registry {

    private static final long SECOND = Duration.ofSeconds(1).toNanos();
    private static final String REFUSED = "java.net.ConnectException";

    private final String group = UUID.randomUUID().toString();
    private final FakeWorkers workers = new FakeWorkers();
    private final List<WatchdogEvent> events = new ArrayList<>();
    private long now;
    private ConsumerMonitor monitor;

    @Test
    void anOutageIsOneWarningAndOneRecoveryAndNoOtherProblem() {
        start(Duration.ofSeconds(30), Map.of());
        workers.unfinished = 8944;
        workers.oldestAge = Duration.ofMinutes(10);
        workers.bound = Bound.METADATA;
        workers.failing = List.of(new WorkersView.Failing(ORDERS, OLDEST, 1, 100, now));
        workers.outage = new WorkersView.Outage(now, REFUSED, now + 1800 * SECOND);
        now += SECOND;
        pass(599);

        assertThat(report().condition()).isEqualTo(Condition.DEGRADED);
        assertThat(only(Problem.OUTAGE).detail())
                .contains(
                        "every call fail for 10 minutes",
                        REFUSED,
                        "8944 records waiting",
                        "runs out, in 20 minutes",
                        "since=");
        assertThat(report().work().workers().blockedPartitions()).isZero();

        // The record that waited through it has had many attempts, and is no stall for that.
        workers.outage = null;
        workers.oldestAge = Duration.ZERO;
        workers.bound = Bound.NONE;
        pass(6);
        assertThat(report().findings()).isEmpty();
        assertThat(events).extracting(WorkersHealthTest::describe).containsExactly("warning outage", "recovery outage");
    }

    @Test
    void pastItsBoundOrWithoutTheSettingAnOutageSaysThatRecordsAreGivenUp() {
        start(null, Map.of());
        workers.unfinished = 10;
        workers.outage = new WorkersView.Outage(now, REFUSED, null);
        pass(5);
        assertThat(only(Problem.OUTAGE).detail()).contains("being given up at one thread's pace");
        assertThat(only(Problem.OUTAGE).advice()).contains("set kafka.watchdog.listeners.orders.outage");

        workers.outage = new WorkersView.Outage(0, REFUSED, 3 * SECOND);
        pass(5);
        assertThat(only(Problem.OUTAGE).detail()).contains("ran out 7s ago", "being given up");
        assertThat(only(Problem.OUTAGE).advice()).contains("paused=true");
    }

    @Test
    void anOutageIsNotReportedInItsFirstSecondNorLongAfterTheLastRecord() {
        start(null, Map.of());
        workers.unfinished = 1;
        workers.outage = new WorkersView.Outage(now, REFUSED, null);
        monitor.tick();
        assertThat(report().findings()).isEmpty();

        workers.unfinished = 0;
        pass(299);
        only(Problem.OUTAGE);
        pass(2);
        assertThat(report().findings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "METADATA, can list no more",
        "ACKNOWLEDGMENTS, wait for an acknowledgment",
        "MEMORY, share of the buffer"
    })
    void aStandstillAtAnyBoundNamesTheOldestRecord(Bound bound, String cause) {
        start(null, Map.of());
        standBehindACall(bound, Duration.ofMillis(20));

        pass(29);
        assertThat(report().findings()).isEmpty();
        pass(3);

        assertThat(only(Problem.STALLED).detail()).contains("behind orders-3@1207", "call of worker 5 for 32s", cause);
        assertThat(report().work().workers().blocked())
                .singleElement()
                .extracting(it -> it.behind().toString())
                .isEqualTo("orders-3@1207");
    }

    @Test
    void aFullPartitionThatMovesIsNotBlockedAndSlowCallsAreGivenTheirTime() {
        start(null, Map.of());
        standBehindACall(Bound.MEMORY, Duration.ofSeconds(20));

        for (int record = 0; record < 5; record++) {
            pass(100);
            assertThat(report().work().workers().blocked()).isEmpty();
            workers.oldest++;
            workers.callOnTheOldest(now);
        }

        assertThat(events).isEmpty();
    }

    @Test
    void aStandstillBehindAFailingRecordAdvisesToGiveItUp() {
        start(null, Map.of());
        standBehindACall(Bound.METADATA, Duration.ofMillis(20));
        workers.calls = List.of();
        workers.failing = List.of(new WorkersView.Failing(ORDERS, OLDEST, 1, 4, now));

        pass(1);
        assertThat(report().work().workers().blockedPartitions()).isOne();
        pass(31);

        assertThat(only(Problem.STALLED).advice()).contains("giveUp=orders-3@1207");
        assertThat(report().work().calls().failing())
                .containsExactly(
                        new ConsumerReport.Call(new InHand("orders", 3, OLDEST, 1), Duration.ofSeconds(32), 4, false));
    }

    @Test
    void theOldestRecordsAgeIsItsOwnAndPastMaxDelayItDegradesHealth() {
        start(Duration.ofSeconds(30), Map.of());
        workers.unfinished = 2888;
        workers.ready = true;
        workers.oldestAge = Duration.ofSeconds(20);
        pass(1);
        assertThat(report().work().lag().oldestRecordAge()).isGreaterThanOrEqualTo(Duration.ofSeconds(20));
        assertThat(report().work().backlog()).isEqualTo(2888);
        assertThat(report().findings()).isEmpty();

        for (int round = 0; round < 10; round++) {
            workers.oldestAge = Duration.ofSeconds(round % 2 == 0 ? 40 : 20);
            pass(2);
            assertThat(only(Problem.DELAYED).detail()).contains("past the 30s allowed", "backlog=2888");
        }
        pass(5);

        assertThat(events)
                .extracting(WorkersHealthTest::describe)
                .containsExactly("warning delayed", "recovery delayed");
    }

    @Test
    void aRecordsOwnCallAndAPausedPartitionAreNoDelay() {
        start(Duration.ofSeconds(30), Map.of());
        workers.unfinished = 1;
        workers.oldestAge = Duration.ofSeconds(60);
        workers.callOnTheOldest(now - 59 * SECOND);
        pass(1);
        workers.calls = List.of();
        workers.paused = true;
        pass(1);
        assertThat(events).isEmpty();

        workers.paused = false;
        pass(1);
        only(Problem.DELAYED);
    }

    @Test
    void aRebalanceNamesTheCallThatItWaitsForOnce() {
        start(null, Map.of());
        workers.unfinished = 1;
        workers.callOnTheOldest(now);
        pass(2);
        workers.rebalanceWaitsSince = now;
        pass(20);

        assertThat(lines("A rebalance has waited"))
                .singleElement()
                .asString()
                .startsWith("WARN")
                .contains("waited 5s", "worker 5", "orders-3@1207 for 7s", "CooperativeStickyAssignor");
        assertThat(report().work().calls().inFlight()).singleElement().matches(ConsumerReport.Call::holdsUpRebalance);
    }

    @ParameterizedTest
    @CsvSource({"classic, 1", "consumer, 0"})
    void startUpAdvisesAgainstAnEagerAssignor(String protocol, int lines) {
        start(null, Map.of("group.protocol", protocol));

        assertThat(lines("Under an eager assignor")).hasSize(lines);
    }

    @Test
    void aDeadConsumersWorkersReadAsNoneAndKeepTheirTotals() {
        start(null, Map.of());
        standBehindACall(Bound.METADATA, Duration.ofMillis(20));
        pass(1);

        monitor.died(Death.of(Death.Kind.ERROR));
        pass(1);

        ConsumerReport.Workers shown = report().work().workers();
        assertThat(List.of(shown.count(), shown.busy(), shown.waiting(), shown.blockedPartitions()))
                .containsOnly(0);
        assertThat(report().work().outcomes().finished()).isEqualTo(100);
    }

    @Test
    void aProblemThatEndsWithAnUnsubscribeIsNoRecovery() {
        start(null, Map.of());
        standBehindACall(Bound.METADATA, Duration.ofMillis(20));
        pass(1);
        pass(31);
        only(Problem.STALLED);
        events.clear();

        monitor.observer().leaving();
        workers.bound = Bound.NONE;
        monitor.observer().left(false);
        pass(1);

        assertThat(report().findings()).isEmpty();
        assertThat(events).isEmpty();
    }

    @Test
    void aDepartureCountsOnlyTheRecordsWhoseCallsBegan() {
        start(null, Map.of());
        monitor.observer().subscribed();
        monitor.observer().partitionsChanged(PartitionsChanged.Change.ASSIGNED, List.of(ORDERS), null);
        workers.unfinished = 1892;
        workers.totals = new WorkersView.Totals(0, 0, 0, 0, 32);

        monitor.observer().leaving();
        monitor.observer().left(true);

        assertThat(events)
                .last()
                .isInstanceOfSatisfying(
                        Departure.class, it -> assertThat(it.uncommitted()).isEqualTo(32));
    }

    private void standBehindACall(Bound bound, Duration recordCost) {
        workers.totals = new WorkersView.Totals(100, 100 * recordCost.toNanos(), 0, 0, 1);
        workers.unfinished = 1900;
        workers.bound = bound;
        workers.callOnTheOldest(now);
    }

    private void start(Duration maxDelay, Map<String, Object> config) {
        Plan plan = FakeWorkers.plan(maxDelay, config);
        ConsumerId id = new ConsumerId("orders", group, "client");
        ConsumerView view = mock(ConsumerView.class);
        when(view.workers()).thenReturn(workers);
        monitor = new ConsumerMonitor(
                id,
                plan,
                () -> "orders",
                new ClientMetrics(Map.of()),
                new ConsumerDiagnosis(id, plan),
                this,
                () -> now);
        monitor.start(view);
    }

    private void pass(int seconds) {
        for (int second = 0; second < seconds; second++) {
            now += SECOND;
            monitor.tick();
        }
    }

    private ConsumerReport report() {
        return monitor.readings().report();
    }

    private Finding only(Problem problem) {
        List<Finding> findings = report().findings();
        assertThat(findings).extracting(Finding::problem).containsExactly(problem);
        return findings.get(0);
    }

    private List<String> lines(String text) {
        return Logs.containing(group).stream()
                .filter(line -> line.contains(text))
                .toList();
    }

    private static String describe(WatchdogEvent event) {
        return event instanceof Warning warning
                ? "warning " + warning.problem().label()
                : "recovery " + ((Recovery) event).problem().label();
    }

    @Override
    public void announce(WatchdogEvent event) {
        events.add(event);
    }

    @Override
    public void retire(ConsumerMonitor retired) {}
}
