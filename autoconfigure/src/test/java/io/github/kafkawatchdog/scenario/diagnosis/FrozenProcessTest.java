package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitHeartbeats;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.ChildJvm;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A process that is stopped and continued, as by a long GC pause or a suspended VM. */
@SideBySide
class FrozenProcessTest {

    /** With the shorter interval the freeze outlasts both clocks, and still it is the broker's that expels. */
    private static final List<String> MEMBERS = List.of("EAGER-60000", "EAGER-4000", "CONSUMER-60000", "CONSUMER-4000");

    @Test
    void isASessionTimeoutThatSaysTheProcessStoodStill() {
        Broker broker = Broker.shared();
        String topic = broker.newTopic("frozen", 1).name();
        List<String> groups = MEMBERS.stream().map(member -> topic + member).toList();

        try (ChildJvm child = new ChildJvm(Child.class, List.of(broker.address(), topic), line -> {})) {
            Wait.patiently("the child")
                    .untilAsserted(() -> assertThat(child.lines()).contains("ready"));
            child.freeze();
            Wait.until(
                    "the broker to expel them",
                    () -> Wait.result(broker.admin()
                                    .describeConsumerGroups(groups)
                                    .all())
                            .values()
                            .stream()
                            .allMatch(group -> group.members().isEmpty()));
            child.thaw();
            Wait.patiently("their return")
                    .untilAsserted(() -> assertThat(child.lines()).contains("back"));

            for (String member : MEMBERS) {
                assertThat(child.lines())
                        .filteredOn(line -> line.startsWith(member + " "))
                        .singleElement()
                        .asString()
                        .contains("SESSION_TIMEOUT", "the whole process stood still for");
            }
            assertThat(child.lines()).noneMatch(line -> line.contains("UNREACHABLE"));
        }
    }

    static final class Child {

        public static void main(String[] args) {
            Map<String, Service> services = new LinkedHashMap<>();
            for (String member : MEMBERS) {
                services.put(
                        member,
                        new ServiceBuilder(member, args[0], args[1], args[1] + member, new Ledger())
                                .protocol(Protocol.valueOf(member.split("-")[0]))
                                .consumer("max.poll.interval.ms", member.split("-")[1])
                                .onRecord(record -> {})
                                .start());
            }
            services.values().forEach(service -> awaitStable(service, 1));
            awaitHeartbeats(services.get(MEMBERS.get(MEMBERS.size() - 1)));
            System.out.println("ready");
            services.forEach((member, service) -> {
                awaitEvent(service, Rebalance.class, rebalance -> rebalance.timeOutOfGroup() != null);
                service.events(Departure.class).forEach(departure -> System.out.println(member + " " + departure));
                service.events(Warning.class).forEach(warning -> System.out.println(warning.problem()));
            });
            System.out.println("back");
        }
    }
}
