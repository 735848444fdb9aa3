package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.actuator;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.assertRefused;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.post;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An operator switches a listener between protect and observe through the endpoint. */
@SideBySide
class ModeSwitchTest {

    private static final String ACCESS = "management.endpoint.kafkawatchdog.access";
    private static final String OBSERVE = "{\"mode\": \"observe\"}";

    @AutoClose
    final Scenario scenario = new Scenario();

    @ParameterizedTest
    @CsvSource({
        "CUT, protect, EAGER, false",
        "CUT, observe, COOPERATIVE, true",
        "CUT, observe, CONSUMER, false",
        "SLICED, protect, EAGER, true",
        "SLICED, observe, CONSUMER, false"
    })
    void switchingBackAndForthUnderLoadLosesAndRepeatsNothing(
            Dispatch protectedAs, String mode, Protocol protocol, boolean autoCommit) {
        // A poll of 100 records takes a second: several cuts or slices, and no eviction while it is only observed.
        ServiceBuilder builder = writable()
                .protocol(protocol)
                .watchdog("mode", mode)
                .watchdog("budget", "500ms")
                .consumer("max.poll.interval.ms", 30_000)
                .consumer("max.poll.records", 100)
                .consumer("enable.auto.commit", autoCommit)
                .consumer("auto.commit.interval.ms", 100);
        Service service = protectedAs == Dispatch.CUT
                ? builder.onRecord(record -> scenario.handle(record, 10)).start()
                : builder.onBatch(records -> scenario.handleAll(records, 10)).start();
        awaitStable(service, 2);

        for (int round = 0; round < 3; round++) {
            switchUnderLoad(service, "protect", protectedAs);
            underLoad("records held back", () -> report(service).work().held() >= 30);
            switchUnderLoad(service, "observe", Dispatch.OBSERVED);
            int handled = scenario.ledger().handled();
            underLoad("a whole poll", () -> scenario.ledger().handled() > handled + 100);
        }

        scenario.finish().assertClean();
    }

    @Test
    void theSwitchOutlastsARestartOfTheContainerAndBadRequestsSayWhatIsWrong() {
        Service service = writable().onRecord(record -> {}).start();
        awaitStable(service, 2);

        assertRefused(post(service, "nobody", OBSERVE), 404, "no listener 'nobody'. The listeners are [orders].");
        assertRefused(actuator(service, "kafkawatchdog/nobody"), 404, "The listeners are [orders].");
        assertRefused(post(service, "orders", "{\"mode\": \"off\"}"), 400, "mode is 'off'. Send protect or");
        assertRefused(post(service, "orders", "{}"), 400, "no known field");
        assertThat(report(service).work().dispatch()).isEqualTo(Dispatch.CUT);

        assertThat(post(service, "orders", OBSERVE).statusCode()).isEqualTo(200);
        service.container().stop();
        Wait.until("the consumer to go", () -> Operator.reports(service).isEmpty());
        service.container().start();
        awaitStable(service, 2);

        assertThat(report(service).work().dispatch()).isEqualTo(Dispatch.OBSERVED);
        assertThat(Logs.containing(scenario.group() + " mode=observe consumers=1 by=unknown"))
                .isNotEmpty();
    }

    @Test
    void aListenerWithWorkersShowsThemAndCannotBeSwitchedToObserve() {
        Service service =
                writable().watchdog("workers", 3).onRecord(record -> {}).start();
        awaitStable(service, 2);

        assertRefused(post(service, "orders", OBSERVE), 409, "Send workers=1");

        String detail = actuator(service, "kafkawatchdog/orders").body();
        assertThat(JsonPath.<String>read(detail, "mode")).isEqualTo("protect");
        assertThat(JsonPath.<Integer>read(detail, "consumers[0].workers.count")).isEqualTo(3);
    }

    /** The second is how services have long turned an endpoint on, and Boot reads it as unrestricted access. */
    @ParameterizedTest
    @CsvSource({
        "management.endpoints.web.exposure.include, kafkawatchdog, 405",
        "management.endpoint.kafkawatchdog.enabled, true, 403"
    })
    void anEndpointThatIsOnlyExposedRefuses(String property, String value, int status) {
        Service service = scenario.service()
                .web()
                .property(property, value)
                .onRecord(record -> scenario.handle(record, 0))
                .start();
        awaitStable(service, 2);

        assertThat(post(service, "orders", OBSERVE).statusCode()).isEqualTo(status);

        scenario.topic().send(2);
        scenario.finish();
        assertThat(shownMode(service)).isEqualTo("protect");
    }

    private ServiceBuilder writable() {
        return scenario.service().web().property(ACCESS, "unrestricted");
    }

    private void switchUnderLoad(Service service, String mode, Dispatch expected) {
        assertThat(post(service, "orders", "{\"mode\": \"" + mode + "\"}").statusCode())
                .isEqualTo(200);
        underLoad(mode, () -> report(service).work().dispatch() == expected);
        assertThat(shownMode(service)).isEqualTo(mode);
    }

    /** Keeps at least 100 records waiting until the condition holds. */
    private void underLoad(String what, BooleanSupplier condition) {
        Wait.until(what, () -> {
            int waiting = scenario.topic().sent().size() - scenario.ledger().handled();
            if (waiting <= 100) {
                scenario.topic().send(200);
            }
            return condition.getAsBoolean();
        });
    }

    private static String shownMode(Service service) {
        return JsonPath.read(actuator(service, "kafkawatchdog/orders").body(), "mode");
    }
}
