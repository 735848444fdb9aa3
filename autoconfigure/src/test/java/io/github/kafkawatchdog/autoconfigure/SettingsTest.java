package io.github.kafkawatchdog.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class SettingsTest {

    private static final Duration INTERVAL = Duration.ofMinutes(5);

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(KafkaWatchdogAutoConfiguration.class));
    private final List<String> warnings = new ArrayList<>();

    private static ApplicationContextRunner with(ApplicationContextRunner runner, String... settings) {
        return runner.withPropertyValues(
                Arrays.stream(settings).map(it -> "kafka.watchdog." + it).toArray(String[]::new));
    }

    private static ApplicationContextRunner withVariables(
            ApplicationContextRunner runner, Map<String, Object> variables) {
        return runner.withInitializer(context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)));
    }

    private static SettingsByListener parse(ApplicationContextRunner configured) {
        AtomicReference<SettingsByListener> settingsByListener = new AtomicReference<>();
        configured.run(context ->
                settingsByListener.set(context.getBean(ConsumerRegistry.class).settingsByListener()));
        return settingsByListener.get();
    }

    private Settings resolve(ApplicationContextRunner configured, String listener, String group) {
        return parse(configured).of(listener, group).resolve(INTERVAL, warnings);
    }

    private Settings resolve(String... settings) {
        return resolve(with(runner, settings), "orders", "shop");
    }

    @Test
    void defaultsAreThoseOfTheManual() {
        assertThat(resolve())
                .isEqualTo(new Settings(
                        false,
                        Duration.ofMinutes(2),
                        Duration.ofMinutes(3),
                        Duration.ofMinutes(10),
                        Duration.ZERO,
                        true,
                        Condition.DOWN,
                        WorkerCount.ONE,
                        256,
                        null,
                        null,
                        null,
                        null));
    }

    @ParameterizedTest
    @CsvSource({
        "30%,90",
        "30 %,90",
        "0.3,90",
        ".3,90",
        "33.5%,100.5",
        "90s,90",
        "90 s,90",
        "90S,90",
        "1m,60",
        "PT1M,60",
        "pt1m30s,90",
        "1m30s,90",
        "90000,90",
        "90000ms,90"
    })
    void aBudgetIsReadAsPeopleTypeIt(String typed, double seconds) {
        assertThat(resolve("budget=" + typed).budget()).isEqualTo(Duration.ofMillis((long) (seconds * 1000)));
    }

    @ParameterizedTest
    @CsvSource({"off,0", "false,0", "0,0", "30m,30", "PT30M,30", "1800000,30"})
    void keepAliveIsADurationOrOff(String typed, int minutes) {
        assertThat(resolve("keep-alive=" + typed).keepAlive()).isEqualTo(Duration.ofMinutes(minutes));
    }

    @Test
    void workersAndTheirOrderAreSetForAllOrForOneListener() {
        Settings settings = resolve("workers=4", "order=None", "listeners.orders.workers= 32 ");
        assertThat(settings.workers()).isEqualTo(32);
        assertThat(settings.order()).isEqualTo(Order.NONE);
        assertThat(resolve("listeners.shop.order=PARTITION").order()).isEqualTo(Order.PARTITION);
    }

    @Test
    void autoTakesUpToMaxWorkersAndAFixedNumberIgnoresIt() {
        assertThat(resolve("workers= Auto").workers()).isEqualTo(256);
        Settings auto = resolve("max-workers=64", "listeners.orders.workers=auto");
        assertThat(auto.autoWorkers()).isTrue();
        assertThat(auto.workers()).isEqualTo(64);
        assertThat(resolve("max-workers=4", "workers=8").workers()).isEqualTo(8);
    }

    @ParameterizedTest
    @CsvSource({
        "workers=2,true",
        "workers=auto,true",
        "listeners.orders.rate=1/m,true",
        "listeners.shop.outage=30m,true",
        "workers=1,false",
        "rate=none,false",
        "max-workers=8,false",
        "max-delay=1m,false"
    })
    void workersARateAndAnOutageNeedWorkers(String setting, boolean needed) {
        SettingsByListener all = parse(with(runner, setting));
        assertThat(all.anyNeedsWorkers()).isEqualTo(needed);
        assertThat(all.of("orders", "shop").resolve(INTERVAL, warnings).needsWorkers())
                .isEqualTo(needed);
    }

    @ParameterizedTest
    @CsvSource({"none", "None", "off", "false"})
    void aListenerTurnsOffAnInheritedRateOutageAndMaxDelay(String none) {
        ApplicationContextRunner configured = with(
                runner,
                "rate=200/s",
                "outage=30m",
                "max-delay=PT5M",
                "listeners.orders.rate=" + none,
                "listeners.orders.outage=" + none,
                "listeners.orders.maxDelay=" + none);
        assertThat(resolve(configured, "orders", "shop")).isEqualTo(resolve());
        Settings other = resolve(configured, "refunds", "shop");
        assertThat(other.rate()).hasToString("200/s");
        assertThat(other.outage()).isEqualTo(Duration.ofMinutes(30));
        assertThat(other.maxDelay()).isEqualTo(Duration.ofMinutes(5));
    }

    @Test
    void aVariableThatEndsInMaxWorkersIsNotReadAsWorkers() {
        Settings settings = resolve(
                withVariables(
                        runner,
                        Map.of("KAFKA_WATCHDOG_LISTENERS_ORDERS_MAX_WORKERS", "64", "KAFKA_WATCHDOG_MAX_DELAY", "1m")),
                "orders",
                "shop");
        assertThat(settings.maxWorkers()).isEqualTo(64);
        assertThat(settings.workers()).isOne();
        assertThat(settings.maxDelay()).isEqualTo(Duration.ofMinutes(1));
    }

    @Test
    void theGlobalSwitchTurnsOffAListenerThatIsEnabledItself() {
        ApplicationContextRunner on = with(runner, "listeners.orders.enabled=true", "listeners.orders.workers=8");
        assertThat(List.of(with(on, "enabled=false"), withVariables(on, Map.of("KAFKA_WATCHDOG_ENABLED", "false"))))
                .map(SettingsTest::parse)
                .allSatisfy(off -> {
                    assertThat(off.of("orders", "shop").isEnabled()).isFalse();
                    assertThat(off.anyEnabled()).isFalse();
                    assertThat(off.anyNeedsWorkers()).isFalse();
                });
        assertThat(parse(with(on, "listeners.shop.enabled=false"))
                        .of("orders", "shop")
                        .isEnabled())
                .isTrue();
    }

    @Test
    void observingCapsHealthUnlessToldOtherwise() {
        assertThat(resolve("mode=OBSERVE").worstStatus()).isEqualTo(Condition.DEGRADED);
        assertThat(resolve("mode=observe", "worstStatus=down").worstStatus()).isEqualTo(Condition.DOWN);
        assertThat(resolve("mode=PROTECT").observe()).isFalse();
    }

    @Test
    void aListenersSettingsComeBeforeItsGroupsAndThoseBeforeTheGlobalOnes() {
        Settings settings = resolve(
                "budget=10%",
                "window=1h", "listeners.shop.budget=20%", "listeners.shop.warn-at=50%", "listeners.orders.budget=30%");
        assertThat(settings.budget()).isEqualTo(Duration.ofSeconds(90));
        assertThat(settings.warnAt()).isEqualTo(Duration.ofSeconds(150));
        assertThat(settings.window()).isEqualTo(Duration.ofHours(1));
    }

    @ParameterizedTest
    @CsvSource({
        "listeners.com.acme.orders.budget,com.acme.orders",
        "listeners[com.acme.orders].budget,com.acme.orders",
        "listeners.orderEvents.budget,orderEvents",
        "listeners.order_events.budget,order_events"
    })
    void aNameMayHaveDotsCapitalsAndUnderscores(String key, String name) {
        assertThat(resolve(with(runner, key + "=10%"), name, "shop").budget()).isEqualTo(Duration.ofSeconds(30));
    }

    @Test
    void environmentVariablesWorkAndWinOverFiles() {
        ApplicationContextRunner configured = withVariables(
                with(runner, "listeners.order-events.warn-at=50%"),
                Map.of(
                        "KAFKA_WATCHDOG_KEEP_ALIVE",
                        "30m",
                        "KAFKA_WATCHDOG_WORSTSTATUS",
                        "degraded ",
                        "KAFKA_WATCHDOG_LISTENERS_ORDER_EVENTS_WARN_AT",
                        "80%"));
        Settings settings = resolve(configured, "order-events", "shop");
        assertThat(settings.keepAlive()).isEqualTo(Duration.ofMinutes(30));
        assertThat(settings.worstStatus()).isEqualTo(Condition.DEGRADED);
        assertThat(settings.warnAt()).isEqualTo(Duration.ofMinutes(4));
    }

    @ParameterizedTest
    @CsvSource({
        "budget,120,120s",
        "budget,1,40%",
        "budget,100%,40%",
        "budget,-5s,120s",
        "budget,-0.4,0.4",
        "budget,0,40%",
        "budget,soon,40%",
        "budget,1 20s,120s",
        "budget,70%,Raise warn-at",
        "warn-at,30%,lower the budget",
        "warn-at,1.5,40%",
        "window,600,120s",
        "window,50%,120s",
        "window,1ns,at least 1s",
        "window,999ms,at least 1s",
        "keep-alive,5ms,at least 1s",
        "budget,1us,at least 10ms",
        "budget,0.00001%,at least 0.1%",
        "listeners.orders.warn-at,9ms,at least 10ms",
        "workers,0,from 1 to 4096",
        "workers,-3,from 1 to 4096",
        "workers,2.5,from 1 to 4096",
        "workers,many,from 1 to 4096",
        "workers,4097,from 1 to 4096",
        "listeners.orders.workers,99999999999999999999,from 1 to 4096",
        "workers,automatic,Write auto",
        "max-workers,auto,from 1 to 4096",
        "max-workers,0,from 1 to 4096",
        "rate,200,200/s",
        "rate,0/s,none for no limit",
        "listeners.orders.rate,200/week,200/s",
        "outage,30,2m",
        "outage,1800,2m",
        "outage,0,none",
        "outage,-1m,2m",
        "outage,true,2m",
        "outage,forever,2m",
        "outage,50ms,at least 1s",
        "listeners.orders.max-delay,60000,2m",
        "max-delay,40%,2m",
        "order,fifo,'key, partition or none'",
        "keep-alive,30,2m",
        "keep-alive,true,2m",
        "mode,off,enabled",
        "enabled,maybe,true or false",
        "worst-status,bad,DEGRADED",
        "listeners.orders.budget,120,120s",
        "listeners.orders.budget,65%,Raise warn-at"
    })
    void nonsenseStopsStartUpWithThePropertyTheValueAndTheFix(String key, String value, String fix) {
        with(runner, key + "=" + value).run(context -> {
            FailureAnalysis analysis = new InvalidSettingFailureAnalyzer().analyze(context.getStartupFailure());
            assertThat(analysis.getDescription()).contains("kafka.watchdog." + key, "'" + value + "'");
            assertThat(analysis.getAction()).contains(fix);
        });
    }

    @Test
    void aDurationThatDoesNotFitOneConsumerGetsAWarningAndTheDefaultShares() {
        Settings settings = resolve("budget=6m", "warn-at=7m", "keep-alive=1m");
        assertThat(settings).isEqualTo(resolve("keep-alive=off"));
        assertThat(warnings).hasSize(2).first().asString().contains("budget=360s", "max.poll.interval.ms=300000");
    }

    @Test
    void aMisspeltKeyAndAnOverrideWithoutAListenerAreNamed() {
        with(
                        runner,
                        "bugdet=10%",
                        "warnAt=70%",
                        "listeners.refunds.mdoe=observe",
                        "listeners.nobody-has-this-id.budget=10%")
                .run(context -> {
                    assertThat(SettingsParser.unknownKeys(context.getEnvironment()))
                            .containsExactlyInAnyOrder(
                                    "kafka.watchdog.bugdet", "kafka.watchdog.listeners.refunds.mdoe");
                    assertThat(Logs.containing("kafka.watchdog.bugdet"))
                            .singleElement()
                            .asString()
                            .startsWith("WARN");
                    Wait.until(
                            "the warning",
                            () -> !Logs.containing("kafka.watchdog.listeners.nobody-has-this-id")
                                    .isEmpty());
                });
    }
}
