package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** Members come, go and die in the middle of polls that take 10 s, at an interval of 4 s. */
@SideBySide
class MembersTest {

    @AutoClose
    final Scenario scenario = new Scenario(4);

    final Work work = new Work(scenario, 20);

    @BeforeEach
    void fillTheTopic() {
        scenario.topic().send(2400);
    }

    @EachProtocolAndListener
    void joiningAndLeavingRepeatsNothing(Protocol protocol, Listener listener) {
        Service first = member(protocol, listener).start();
        Work.awaitShareOf(first, 30);
        Service second = member(protocol, listener).start();
        Work.awaitShareOf(second, 30);

        first.close();
        Work.awaitShareOf(second, second.handlings().size() + 100);

        work.finish().assertClean();
    }

    @EachProtocolAndListener
    void aDeathRepeatsOnlyWhatTheDeadMemberHadNotCommitted(Protocol protocol, Listener listener) {
        Service victim = member(protocol, listener).start();
        Service survivor = member(protocol, listener).start();
        Work.awaitShareOf(survivor, 30);
        Work.awaitShareOf(victim, victim.handlings().size() + 100);

        victim.kill();

        Findings findings = work.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(findings.overlaps()).isEmpty();
        // One cut or slice is at most 0.8 s of work, where a stock container would repeat its whole poll.
        List<RecordId> victims =
                victim.handlings().stream().map(Handling::record).toList();
        assertThat(findings.repeated()).isSubsetOf(victims.subList(victims.size() - 50, victims.size()));
    }

    @EachProtocolAndListener
    void aStaticMemberRestartsWithoutMovingAPartition(Protocol protocol, Listener listener) {
        Service steady = staticMember(protocol, listener, "steady");
        Work.awaitShareOf(steady, 1);
        Service restarted = staticMember(protocol, listener, "restarted");
        Work.awaitShareOf(restarted, 30);
        long changes = changesOf(steady);

        restarted.container().stop();
        int before = restarted.handlings().size();
        restarted.container().start();
        Work.awaitShareOf(restarted, before + 30);

        work.finish().assertClean();
        assertThat(changesOf(steady)).isEqualTo(changes);
    }

    private static long changesOf(Service service) {
        return service.events(PartitionsChanged.class).stream()
                .filter(change -> !change.partitions().isEmpty())
                .count();
    }

    private Service staticMember(Protocol protocol, Listener listener, String id) {
        return member(protocol, listener).consumer("group.instance.id", id).start();
    }

    private ServiceBuilder member(Protocol protocol, Listener listener) {
        return listener.of(scenario.service().protocol(protocol), work);
    }
}
