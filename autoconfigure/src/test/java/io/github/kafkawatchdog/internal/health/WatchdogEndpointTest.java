package io.github.kafkawatchdog.internal.health;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.registry.Controls;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.mock.env.MockEnvironment;

class WatchdogEndpointTest {

    private static final String WRITABLE = "management.endpoint.kafkawatchdog.access=unrestricted";
    private static final Finding SLOW = new Finding(Problem.SLOW_GAP, "It is slow. gap=3s", false, "Hurry.");
    private static final Finding DEAD = new Finding(Problem.DEAD, "It has died.", true, "Restart it.");

    private final ConsumerRegistry registry = mock(ConsumerRegistry.class);
    private final Controls controls = mock(Controls.class);

    @BeforeEach
    void oneHealthyListener() {
        when(registry.controls()).thenReturn(controls);
        when(registry.settingsByListener()).thenReturn(new SettingsByListener(SettingsBlock.NONE, Map.of()));
        consumers(Reports.of("orders", Condition.UP));
    }

    @Test
    void opensWithOneSummaryAListenerWorstFirst() {
        consumers(
                Reports.of("a-healthy", Condition.UP),
                Reports.of("c-evicted-earlier", Condition.UP),
                Reports.of("d-capped", Condition.UP, DEAD),
                Reports.of("e-slow", Condition.DEGRADED, SLOW),
                Reports.of("f-dead", Condition.DEGRADED, SLOW),
                Reports.of(new ConsumerId("f-dead", "shop", "second"), Condition.DOWN, DEAD));
        when(registry.unwatched()).thenReturn(List.of(new Unwatched("b-unwatched", "it is shy")));
        when(registry.history()).thenReturn(List.of(eviction("c-evicted-earlier"), eviction("stopped")));

        Map<String, Object> page = endpoint().read();

        assertThat(page.keySet()).first().isEqualTo("listeners");
        assertThat(JsonPath.<List<String>>read(page, "listeners[*].listener"))
                .containsExactly("f-dead", "e-slow", "d-capped", "c-evicted-earlier", "b-unwatched", "a-healthy");
        assertThat(JsonPath.<Map<String, Object>>read(page, "listeners[0]"))
                .containsEntry("status", "DOWN")
                .containsEntry(
                        "summary",
                        "It has died. Also in trouble: 1 other consumer. Backlog: 18 records, time to drain not measured yet.")
                .containsEntry("client", "second")
                .containsEntry("advice", "Restart it.")
                .containsEntry("runbook", "docs/runbook.md#dead");
        assertThat(JsonPath.<List<String>>read(page, "listeners[1,4,5].summary"))
                .containsExactly(
                        "It is slow. Backlog: 9 records, time to drain not measured yet.",
                        "Not watched: it is shy.",
                        "1 consumer with 1 partition. The longest recent time between polls is 2s of the 300s allowed. Backlog: 9 records, time to drain not measured yet.");
        assertThat(JsonPath.<Map<String, Object>>read(page, "listeners[3]"))
                .containsEntry("evictions", 1)
                .containsEntry("lastEviction", "poll-timeout at 1970-01-01T00:00:00Z");
    }

    @Test
    void aHealthProblemHasTheRecordThePhaseAdviceAndItsRunbookSection() {
        consumers(Reports.of("orders", Condition.DEGRADED, SLOW));

        Map<String, Object> consumer =
                JsonPath.read(HealthSummary.overall(registry).details(), "consumers[0]");

        assertThat(consumer)
                .containsEntry("gapWithoutWatchdogMs", 40_000L)
                .containsEntry("dispatchReason", "a record listener")
                .containsEntry(
                        "problems",
                        List.of(Map.of(
                                "problem", "slow-gap",
                                "detail", "It is slow. gap=3s",
                                "record", "t-3@1207",
                                "phase", "listener",
                                "advice", "Hurry.",
                                "runbook", "docs/runbook.md#slow-gap")));
    }

    @Test
    void oneListenersDetailHasOnlyItsOwnConsumersAndHistory() {
        consumers(Reports.of("orders", Condition.UP), Reports.of("refunds", Condition.UP));
        when(registry.history()).thenReturn(List.of(eviction("orders"), eviction("refunds"), eviction("stopped")));

        assertThat(JsonPath.<List<String>>read(endpoint().listener("orders"), "$..listener"))
                .containsExactly("orders", "orders", "orders");
        assertThat(endpoint().listener("stopped"))
                .containsEntry("summary", "Not running.")
                .containsEntry("evictions", 1);
    }

    @Test
    void theRootShortensAStackAndTheDetailDoesNot() {
        List<String> stack = List.of(
                "thread \"orders-0-C-1\" WAITING",
                "at java.base@17/java.lang.Thread.sleep(Native Method)",
                "at app//com.shop.Orders.receive(Orders.java:7)",
                "at java.base@17/java.lang.reflect.Method.invoke(Method.java:1)",
                "at app//org.springframework.A.a(A.java:1)",
                "at org.springframework.B.b(B.java:1)",
                "at org.springframework.C.c(C.java:1)",
                "waits for a lock, held by thread \"main\"");
        when(registry.history())
                .thenReturn(List.of(new Warning(
                        id("orders"), Instant.EPOCH, Problem.SLOW_GAP, "", Phase.LISTENER, null, "", stack)));

        assertThat(JsonPath.<List<String>>read(endpoint().read(), "history[0].stack"))
                .startsWith(stack.subList(0, 4).toArray(String[]::new))
                .endsWith("... 2 framework frames", stack.get(6), stack.get(7))
                .hasSize(7);
        assertThat(JsonPath.<List<String>>read(endpoint().listener("orders"), "history[0].stack"))
                .isEqualTo(stack);
    }

    @Test
    void aListenerIsFoundByItsLettersAndDigitsUnlessThatIsAmbiguous() {
        consumers(
                Reports.of("shop/Orders#0", Condition.UP),
                Reports.of("a-b", Condition.UP),
                Reports.of("a.b", Condition.UP));

        assertThat(endpoint().listener("shop-orders-0")).containsEntry("listener", "shop/Orders#0");
        assertThat(endpoint().listener("a.b")).containsEntry("listener", "a.b");
        assertRefused(() -> endpoint().listener("ab"), 400, "could be any of [a-b, a.b]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                WRITABLE,
                "management.endpoints.access.default=UNRESTRICTED",
                "management.endpoints.access.default=none " + WRITABLE
            })
    void switchesOnceWriteAccessIsGranted(String settings) {
        assertThat(endpoint(settings.split(" ")).change("Orders", " Observe ", null, null, null, null))
                .containsEntry("listener", "orders")
                .containsEntry("mode", "observe")
                .extractingByKey("note")
                .asString()
                .contains("kafka.watchdog.listeners.orders.mode=observe");
        verify(controls).switchMode("orders", true, null);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "management.endpoints.web.exposure.include=*",
                "management.endpoint.kafkawatchdog.enabled=true",
                "management.endpoints.enabled-by-default=true",
                "management.endpoints.access.default=unrestricted management.endpoint.kafkawatchdog.access=read-only",
                "management.endpoints.access.max-permitted=read-only " + WRITABLE
            })
    void andNotOtherwise(String settings) {
        assertRefused(
                () -> endpoint(settings.split(" ")).change("orders", "observe", null, null, null, null), 403, WRITABLE);
        verifyNoInteractions(controls);
    }

    @Test
    void aSwitchThatCannotBeDoneSaysWhy() {
        doThrow(new IllegalArgumentException("It has workers.")).when(controls).switchMode("orders", true, null);

        assertRefused(
                () -> endpoint(WRITABLE).change("orders", "observe", null, null, null, null), 409, "It has workers.");
    }

    @Test
    void eachRequestIsReadAsPeopleTypeIt() {
        WatchdogEndpoint endpoint = endpoint(WRITABLE);

        assertThat(endpoint.apply("orders", change("workers", " Auto"), "ann")).containsEntry("workers", "auto");
        assertThat(endpoint.apply("orders", change("rate", "600 per minute"), "ann"))
                .containsEntry("rate", "600/m");
        assertThat(endpoint.apply("orders", change("rate", "none"), "ann")).containsEntry("rate", "none");
        assertThat(endpoint.apply("orders", change("paused", "True"), "ann")).containsEntry("paused", true);
        endpoint.apply("orders", change("giveUp", " eu-2.orders-3@1207 "), "ann");

        verify(controls).setWorkers("orders", WorkerCount.AUTO, "ann");
        verify(controls).setRate("orders", new Rate(600, ChronoUnit.MINUTES), "ann");
        verify(controls).setRate("orders", Rate.NONE, "ann");
        verify(controls).setPaused("orders", true, "ann");
        verify(controls).giveUp("orders", new TopicPartition("eu-2.orders", 3), 1207, "ann");
    }

    @ParameterizedTest
    @CsvSource({
        "mode, off, Send protect or observe",
        "workers, 0, from 1 to 4096",
        "workers, many, not a whole number",
        "rate, 50, 'could be per second, minute or hour'",
        "paused, yes, Send true or false",
        "giveUp, orders@7, as in orders-3@1207",
        "giveUp, orders-3@99999999999999999999, as in orders-3@1207",
        "unknown, 1, no known field"
    })
    void aBadRequestChangesNothingAndSaysWhy(String field, String value, String reason) {
        assertRefused(() -> endpoint(WRITABLE).apply("orders", change(field, value), null), 400, reason);

        verifyNoInteractions(controls);
    }

    @Test
    void twoFieldsInOneRequestChangeNothing() {
        assertRefused(() -> endpoint(WRITABLE).change("orders", null, "8", "5/s", null, null), 400, "exactly one");

        verifyNoInteractions(controls);
    }

    @Test
    void aHealthyListenersSummaryHasItsBacklogAndItsSlowestConsumersTimeToDrain() {
        consumers(behind(8000, Duration.ofMinutes(52)), behind(944, Duration.ofMinutes(6)));
        assertThat(endpoint().listener("orders"))
                .containsEntry("backlog", 8944L)
                .containsEntry("timeToDrainMs", 3_120_000L)
                .extractingByKey("summary")
                .asString()
                .endsWith("Backlog: 8944 records, 52 minutes to drain.");

        consumers(behind(8000, null), behind(944, Duration.ofMinutes(6)));
        assertThat(endpoint().listener("orders"))
                .doesNotContainKey("timeToDrainMs")
                .extractingByKey("summary")
                .asString()
                .endsWith("Backlog: 8944 records, not shrinking.");
    }

    @Test
    void removalIsSafeOnlyWhileNothingIsFinishedAheadOfTheCommit() {
        assertThat(endpoint().listener("orders")).containsEntry("safeToRemove", true);

        consumers(Reports.of(
                id("orders"), Condition.UP, Reports.work(0, new ConsumerReport.Lag(null, null, null, null), 12)));

        assertThat(endpoint().listener("orders"))
                .containsEntry("safeToRemove", false)
                .containsEntry("finishedAheadOfCommit", 12L);
    }

    private static ConsumerReport behind(long backlog, Duration timeToDrain) {
        return Reports.of(
                id("orders"),
                Condition.UP,
                Reports.work(backlog, new ConsumerReport.Lag(null, timeToDrain, 1.0, 2.0), 0));
    }

    private static Change change(String field, String value) {
        Map<String, String> body = Map.of(field, value);
        return new Change(
                body.get("mode"), body.get("workers"), body.get("rate"), body.get("paused"), body.get("giveUp"));
    }

    private static void assertRefused(ThrowingCallable request, int status, String reason) {
        assertThatExceptionOfType(RefusedRequestException.class)
                .isThrownBy(request)
                .withMessageContaining(reason)
                .extracting(RefusedRequestException::status)
                .isEqualTo(status);
    }

    private void consumers(ConsumerReport... reports) {
        when(registry.reports()).thenReturn(List.of(reports));
    }

    private WatchdogEndpoint endpoint(String... settings) {
        MockEnvironment environment = new MockEnvironment();
        TestPropertyValues.of(settings).applyTo(environment);
        return new WatchdogEndpoint(registry, environment);
    }

    private static Departure eviction(String listener) {
        return new Departure(id(listener), Instant.EPOCH, Cause.POLL_TIMEOUT, "", "", Duration.ZERO, List.of(), null);
    }

    private static ConsumerId id(String listener) {
        return new ConsumerId(listener, "shop", listener + "-0");
    }
}
