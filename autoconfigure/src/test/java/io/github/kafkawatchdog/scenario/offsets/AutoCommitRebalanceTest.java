package io.github.kafkawatchdog.scenario.offsets;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The client commits before it joins, and a paused poll can return before that commit is answered. */
@SideBySide
class AutoCommitRebalanceTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    @ParameterizedTest
    @EnumSource
    void aMemberThatJoinsInTheMiddleOfAPollRepeatsNothing(Protocol protocol) {
        assumeTrue(
                protocol != Protocol.CONSUMER || ClientSettings.CLIENT_4, "client 3.9 is only observed in this setup");
        Service second = member(protocol, 0)
                .property("spring.kafka.listener.auto-startup", false)
                .start();
        scenario.topic().send(500);
        member(protocol, 12).decorateClient(AutoCommitRebalanceTest::impatient).start();
        scenario.awaitHandled(20);
        second.container().start();

        Wait.until("every record", () -> scenario.ledger().findings().lost().isEmpty());
        scenario.finish().assertClean();
    }

    private ServiceBuilder member(Protocol protocol, long cost) {
        return scenario.service()
                .protocol(protocol)
                .consumer("max.poll.interval.ms", 300_000)
                .consumer("enable.auto.commit", true)
                .consumer("auto.commit.interval.ms", 2000)
                .watchdog("budget", "3s")
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .onRecord(record -> scenario.handle(record, cost));
    }

    /** A short poll gets no time at all, as if the broker were far away. */
    private static Consumer<String, String> impatient(Consumer<String, String> client) {
        return Calls.consumerProxy((proxy, method, args) -> Calls.forward(
                client,
                method,
                method.getName().equals("poll") && ((Duration) args[0]).toMillis() < 15
                        ? new Object[] {Duration.ZERO}
                        : args));
    }
}
