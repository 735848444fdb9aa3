package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A member joins in the middle of a 40 s poll, with every timeout at Kafka's default. */
@SideBySide
class HandoverTest {

    @AutoClose
    static final Broker broker = Defaults.startBroker();

    @AutoClose
    final Scenario scenario = new Scenario(broker, 4);

    final Work work = new Work(scenario, Defaults.RECORD_MILLIS);

    @BeforeEach
    void fillTheTopic() {
        scenario.topic().send(2000);
    }

    @EachProtocolAndListener
    void theNewMemberSoonHasWork(Protocol protocol, Listener listener) {
        member(protocol, listener).start();
        scenario.awaitHandled(20);

        Service joiner = member(protocol, listener).start();
        long joinedAt = System.nanoTime();
        Work.awaitShareOf(joiner, 1);

        Duration waited = Duration.ofNanos(joiner.handlings().get(0).start() - joinedAt);
        System.out.printf("Handover, %s, %s listener: %d ms%n", protocol, listener, waited.toMillis());
        int slices = listener == Listener.RECORD ? 0 : protocol == Protocol.EAGER ? 1 : 2;
        assertThat(waited).isLessThan(promised(protocol).plus(Defaults.SLICE.multipliedBy(slices)));
        work.finish().assertClean();
    }

    @Test
    void withoutTheWatchdogItWaitsForThePollToEnd() {
        member(Protocol.EAGER, Listener.RECORD).stock().start();
        scenario.awaitHandled(20);

        Service joiner = member(Protocol.EAGER, Listener.RECORD).stock().start();
        int inPromisedTime = (int) (promised(Protocol.EAGER).toMillis() / Defaults.RECORD_MILLIS);
        scenario.awaitHandled(scenario.ledger().handled() + inPromisedTime);

        assertThat(joiner.handlings()).isEmpty();
        work.finish().assertClean();
    }

    private static Duration promised(Protocol protocol) {
        return Defaults.heartbeat(protocol).multipliedBy(2).plusSeconds(3);
    }

    private ServiceBuilder member(Protocol protocol, Listener listener) {
        return listener.of(Defaults.of(scenario.service().protocol(protocol)), work);
    }
}
