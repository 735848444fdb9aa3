package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@SideBySide
class BrokerRestartTest {

    private record Group(String name, Scenario scenario, Work work) {}

    @AutoClose
    final Broker broker = Broker.startPrivate(Map.of("broker.session.timeout.ms", "3000"));

    /** One restart serves a group for each protocol and listener. */
    @Test
    void everyGroupCarriesOnAndRepeatsOnlyAfterAnEviction() {
        List<Group> groups = new ArrayList<>();
        try {
            for (Protocol protocol : Protocol.values()) {
                for (Listener listener : Listener.values()) {
                    groups.add(start(protocol, listener));
                }
            }
            groups.forEach(group -> group.scenario().awaitHandled(30));

            broker.restart();

            groups.forEach(group -> group.scenario().topic().send(20));
            groups.forEach(group ->
                    group.scenario().awaitHandled(group.scenario().ledger().handled() + 30));
            for (Group group : groups) {
                Findings findings = group.work().finish();
                findings.assertSafe();
                // An eviction costs the cut or slice, of 0.8 s at most, whose commit failed. Spring retries that slice.
                assertThat(findings.repeated())
                        .as(group.name())
                        .hasSizeLessThanOrEqualTo(50 * findings.evictions().size());
            }
        } finally {
            groups.forEach(group -> group.scenario().close());
        }
    }

    private Group start(Protocol protocol, Listener listener) {
        Scenario scenario = new Scenario(broker, 2);
        Work work = new Work(scenario, 40);
        scenario.topic().send(1200);
        listener.of(scenario.service().protocol(protocol), work).start();
        return new Group(protocol + " " + listener, scenario, work);
    }
}
