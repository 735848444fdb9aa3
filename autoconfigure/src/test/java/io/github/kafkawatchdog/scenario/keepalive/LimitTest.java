package io.github.kafkawatchdog.scenario.keepalive;

import static io.github.kafkawatchdog.scenario.keepalive.Services.awaitKeptAlive;
import static io.github.kafkawatchdog.scenario.keepalive.Services.inTransactions;
import static io.github.kafkawatchdog.scenario.keepalive.Services.keptAlive;
import static io.github.kafkawatchdog.scenario.keepalive.Services.report;
import static io.github.kafkawatchdog.scenario.keepalive.Services.withAutoCommit;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Keep-alive as a limit: what is measured against it, what happens at it, and what it does not fit with. */
@SideBySide
class LimitTest {

    private final Scenario scenario = new Scenario(1);
    private final LongCall call = new LongCall();

    @AfterEach
    void close() {
        call.close();
        scenario.close();
    }

    @Test
    void aCallWellInsideTheLimitIsHealthyAndShownAsKeptAlive() {
        scenario.topic().send(1);
        Service service = hanging().start();
        Wait.until("11 s of the call", () -> call.length().toSeconds() >= 11);

        assertThat(service.health()).isEqualTo("UP");
        assertThat(service.metric("kafka_watchdog_kept_alive")).isEqualTo(1);
        assertThat(service.metric("kafka_watchdog_poll_gap_limit_seconds")).isEqualTo(40);
        assertThat(service.metric("kafka_watchdog_poll_gap_ratio"))
                .isBetween(11 / 40.0, (call.length().toSeconds() + 2) / 40.0);

        call.close();
        scenario.finish().assertClean();
        Wait.until("keep-alive to end", () -> service.metric("kafka_watchdog_kept_alive") == 0);
        assertThat(service.health()).isEqualTo("UP");
        assertThat(service.events(Warning.class)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aHangIsWarnedOfAndThenGivenUp(Protocol protocol) {
        scenario.topic().send(3);
        Service service =
                hanging().watchdog("keep-alive", "12s").protocol(protocol).start();

        Wait.until("a warning", () -> !service.events(Warning.class).isEmpty());
        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(call.length()).isGreaterThan(Duration.ofSeconds(6));
        Warning warning = service.events(Warning.class).get(0);
        assertThat(warning.problem()).isEqualTo(Problem.SLOW_GAP);
        assertThat(warning.detail()).contains("limit=12", "kept-alive=true");
        assertThat(warning.stack()).anyMatch(frame -> frame.contains("LongCall.enter"));

        Wait.until("the broker to drop the member", () -> scenario.members() == 0);
        assertThat(call.length()).isBetween(Duration.ofSeconds(11), Duration.ofSeconds(15));
        Wait.until("a departure", () -> !service.events(Departure.class).isEmpty());
        assertThat(service.health()).isEqualTo("DOWN");
        assertThat(service.metric("kafka_watchdog_kept_alive")).isZero();
        assertThat(service.metric("kafka_watchdog_departures_total", "cause=keep-alive-expired"))
                .isEqualTo(1);

        call.close();
        scenario.finish().assertSafe();
        assertThat(service.events(Departure.class))
                .extracting(Departure::cause)
                .containsExactly(Cause.KEEP_ALIVE_EXPIRED);
    }

    @Test
    void aStopDuringTheCallWaitsForItAndLeavesGracefully() {
        scenario.topic().send(1);
        Service service = hanging().start();
        awaitKeptAlive(service);

        CompletableFuture<Void> stopped = new CompletableFuture<>();
        service.container().stop(() -> stopped.complete(null));
        call.endOncePastTheInterval();
        Wait.result(stopped);

        scenario.finish().assertClean();
        Wait.until("a departure", () -> !service.events(Departure.class).isEmpty());
        assertThat(service.events(Departure.class)).extracting(Departure::cause).containsExactly(Cause.GRACEFUL);
    }

    @Test
    void keepAliveIsRefusedWhereAutoCommitRunsInTheBackground() {
        Service service = withAutoCommit(hanging()).protocol(Protocol.CONSUMER).start();

        assertThat(report(service).settings()).containsEntry("keep-alive", "off");
        awaitWarningInLog("keep-alive is refused: under group.protocol=consumer, auto-commit");
    }

    @Test
    void startUpWarnsOfATransactionThatTimesOutFirst() {
        inTransactions(hanging())
                .property("spring.kafka.producer.properties[transaction.timeout.ms]", 30_000)
                .start();

        awaitWarningInLog("transaction.timeout.ms=30000 is shorter than keep-alive=40");
    }

    @Test
    void startUpIsQuietAboutATransactionThatLastsLongEnough() {
        scenario.topic().send(1);
        inTransactions(hanging()).start();
        call.awaitStart();

        assertThat(Logs.containing(scenario.group())).isNotEmpty().noneMatch(line -> line.contains("transaction"));
    }

    private ServiceBuilder hanging() {
        return keptAlive(scenario).onRecord(record -> {
            call.enter();
            scenario.handle(record, 0);
        });
    }

    private void awaitWarningInLog(String text) {
        Wait.until(
                text,
                () -> Logs.containing(scenario.group()).stream()
                        .anyMatch(line -> line.startsWith("WARN") && line.contains(text)));
    }
}
