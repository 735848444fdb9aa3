package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.actuator;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.assertRefused;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.post;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.reports;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** An operator changes a listener's workers and rate, and gives a record up, through the endpoint. */
@SideBySide
class WorkerRequestsTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @AutoClose
    final Hang hang = new Hang();

    private final List<Long> recovered = new CopyOnWriteArrayList<>();

    @Test
    void workersAndRateChangeAtOnceAndHoldForTheNextConsumer() {
        scenario.topic().sendKeyed(20, number -> "key-" + number);
        Service service = writable(2)
                .onRecord(record -> {
                    hang.here();
                    scenario.handle(record, 0);
                })
                .start();
        Wait.until(
                "two calls",
                () -> reports(service).size() == 1 && workers(service).busy() == 2);

        accept(service, "{\"workers\": 6}");
        Wait.until("six calls", () -> workers(service).busy() == 6);
        assertThat(service.metric("kafka_watchdog_workers_limit")).isEqualTo(6);
        hang.release();
        scenario.finish();
        accept(service, "{\"rate\": \"50/s\"}");

        service.container().stop();
        Wait.until("the consumer to go", () -> reports(service).isEmpty());
        service.container().start();
        awaitStable(service, 1);
        Wait.until(
                "its share of the rate", () -> Objects.equals(workers(service).recordsPerSecond(), 50.0));
        assertThat(workers(service).count()).isEqualTo(6);
        assertThat(report(service).settings()).containsEntry("workers", "6").containsEntry("rate", "50/s");

        accept(service, "{\"rate\": \"none\"}");
        accept(service, "{\"workers\": \"auto\"}");
        Wait.until(
                "auto with no rate",
                () -> workers(service).auto() && workers(service).recordsPerSecond() == null);
    }

    @Test
    void onlyAFailingRecordIsGivenUpAndItGoesToTheRecoverer() {
        scenario.topic().sendKeyed(20, number -> "key-" + number);
        Service service = failingAtThree().start();
        String poison = scenario.topic().partition(0) + "@3";
        scenario.awaitHandled(19);
        Wait.until(
                "it to be listed",
                () -> JsonPath.<List<String>>read(shown(service), "consumers[0].failing[*].record")
                        .equals(List.of(poison)));

        assertRefused(
                post(service, "orders", giveUp(scenario.topic().partition(0) + "@4")),
                409,
                "is not failing in this instance");
        assertThat(recovered).isEmpty();
        accept(service, giveUp(poison));

        assertThat(scenario.finish().committedAhead()).isEmpty();
        assertThat(recovered).containsExactly(3L);
        assertThat(JsonPath.<List<String>>read(shown(service), "history[?(@.type == 'request')].change"))
                .containsExactly("giveUp=" + poison);
    }

    @Test
    void aListenerWithoutWorkersCanGiveItsFailingRecordUpToo() {
        scenario.topic().sendKeyed(20, number -> "key-" + number);
        Service service = failingAtThree().watchdog("workers", 1).start();
        scenario.awaitHandled(3);
        String poison = giveUp(scenario.topic().partition(0) + "@3");

        assertRefused(post(service, "orders", giveUp(scenario.topic().partition(0) + "@4")), 409, "is not failing");
        Wait.until("it to be failing", () -> post(service, "orders", poison).statusCode() == 200);

        scenario.finish().assertClean();
        assertThat(recovered).containsExactly(3L);
    }

    /** The runbook's steps, from records that have finished beyond a failing one. */
    @Test
    void theWayBackToObserveRepeatsNothing() {
        scenario.topic().sendKeyed(20, number -> "key-" + number);
        Service service = failingAtThree().start();
        scenario.awaitHandled(19);

        accept(service, "{\"workers\": 1}");
        Wait.until(
                "the trail",
                () -> workers(service).most() == 1 && report(service).work().finishedAheadOfCommit() == 16);
        assertThat(JsonPath.<Boolean>read(shown(service), "safeToRemove")).isFalse();
        accept(service, giveUp(scenario.topic().partition(0) + "@3"));
        Wait.until("safeToRemove", () -> JsonPath.read(shown(service), "safeToRemove"));
        service.close();

        scenario.topic().sendKeyed(5, number -> "key-" + number);
        scenario.service()
                .watchdog("workers", 4)
                .watchdog("mode", "observe")
                .onRecord(record -> scenario.handle(record, 0))
                .start();
        Findings findings = scenario.finish();
        assertThat(findings.repeated()).isEmpty();
        assertThat(findings.lost()).isEmpty();
    }

    private ServiceBuilder failingAtThree() {
        DefaultErrorHandler handler = new DefaultErrorHandler(
                (record, cause) -> {
                    recovered.add(record.offset());
                    scenario.ledger().excuse(RecordId.of(record));
                },
                new FixedBackOff(300, FixedBackOff.UNLIMITED_ATTEMPTS));
        return writable(4).container(it -> it.setCommonErrorHandler(handler)).onRecord(record -> {
            if (record.offset() == 3) {
                throw new IllegalStateException("poison");
            }
            scenario.handle(record, 0);
        });
    }

    private ServiceBuilder writable(int workers) {
        return scenario.service()
                .web()
                .property("management.endpoint.kafkawatchdog.access", "unrestricted")
                .consumer("max.poll.interval.ms", 60_000)
                .watchdog("workers", workers);
    }

    private static String giveUp(String record) {
        return "{\"giveUp\": \"" + record + "\"}";
    }

    private static void accept(Service service, String json) {
        HttpResponse<String> response = post(service, "orders", json);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    }

    private static String shown(Service service) {
        return actuator(service, "kafkawatchdog/orders").body();
    }

    private static ConsumerReport.Workers workers(Service service) {
        return report(service).work().workers();
    }
}
