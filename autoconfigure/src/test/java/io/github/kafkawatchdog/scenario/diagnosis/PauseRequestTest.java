package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.actuator;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.assertRefused;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitHealth;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.post;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.reports;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.Request;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An operator pauses a listener through the endpoint. */
@SideBySide
class PauseRequestTest {

    private static final String PAUSE = "{\"paused\": true}";
    private static final String RESUME = "{\"paused\": false}";

    @AutoClose
    final Scenario scenario = new Scenario();

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void aPauseShowsWithItsBacklogAndOutlastsTheContainerUntilItIsResumed(int workers) {
        Service service = awaitStable(
                service()
                        .watchdog("workers", workers)
                        .watchdog("max-delay", "1s")
                        .start(),
                2);

        assertThat(post(service, "orders", PAUSE).statusCode()).isEqualTo(200);
        awaitWarning(service, Problem.PAUSED);
        service.container().stop();
        Wait.until("the consumer to go", () -> reports(service).isEmpty());
        scenario.topic().send(40);
        service.container().start();
        awaitStable(service, 2);
        Wait.until("the backlog", () -> service.metric("kafka_watchdog_backlog_records") == 40);

        assertThat(scenario.ledger().handled()).isZero();
        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(report(service).findings()).extracting(Finding::problem).containsExactly(Problem.PAUSED);
        String shown = actuator(service, "kafkawatchdog/orders").body();
        assertThat(JsonPath.<String>read(shown, "summary"))
                .contains("was paused through the endpoint", "Backlog: 40 records");
        assertThat(JsonPath.<List<Map<String, Object>>>read(shown, "history[?(@.type == 'request')]"))
                .singleElement()
                .satisfies(request -> assertThat(request)
                        .containsEntry("change", "paused=true")
                        .containsEntry("by", "ann"));
        assertThat(Logs.containing(scenario.group() + " paused=true consumers=1 by=\"ann\""))
                .hasSize(1);

        assertThat(post(service, "orders", RESUME).statusCode()).isEqualTo(200);
        scenario.finish().assertClean();
        awaitHealth(service, "UP");
    }

    @Test
    void theOperatorsPauseAndTheApplicationsDoNotEndEachOther() {
        Service service = awaitStable(service().start(), 2);

        post(service, "orders", PAUSE);
        service.container().resume();
        Wait.until(
                "the pause to be renewed",
                () -> Logs.containing(scenario.group()).stream().anyMatch(it -> it.contains("paused again")));
        service.container().pause();
        Wait.until("the application's pause", service.container()::isContainerPaused);
        post(service, "orders", RESUME);
        scenario.topic().send(10);
        Wait.until("the backlog", () -> service.metric("kafka_watchdog_backlog_records") == 10);

        assertThat(scenario.ledger().handled()).isZero();
        assertThat(service.health()).isEqualTo("UP");
        service.container().resume();
        scenario.finish().assertClean();
    }

    @Test
    void aListenerOnItsOwnThreadIsToldWhatToDoInsteadOfTheOtherRequests() {
        Service service = awaitStable(service().start(), 2);

        assertRefused(
                post(service, "orders", "{\"workers\": 8}"), 409, "set kafka.watchdog.listeners.orders.workers=8");
        assertRefused(
                post(service, "orders", "{\"rate\": \"5/s\"}"), 409, "Set kafka.watchdog.listeners.orders.rate=5/s");
        assertRefused(post(service, "orders", "{\"giveUp\": \"orders-0@7\"}"), 409, "is not failing in this instance");

        assertThat(service.bean(KafkaWatchdog.class).history()).noneMatch(Request.class::isInstance);
    }

    /** The filter names a principal on the request, as Spring Security's does. */
    private ServiceBuilder service() {
        Filter signsIn = (request, response, chain) -> chain.doFilter(
                new HttpServletRequestWrapper((HttpServletRequest) request) {
                    @Override
                    public Principal getUserPrincipal() {
                        return () -> "ann";
                    }
                },
                response);
        return scenario.service()
                .web()
                .property("management.endpoint.kafkawatchdog.access", "unrestricted")
                .context(context -> context.registerBean("signsIn", Filter.class, () -> signsIn))
                .onRecord(record -> scenario.handle(record, 0));
    }
}
