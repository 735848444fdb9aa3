package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.SideBySide;
import org.junit.jupiter.api.AutoClose;

@SideBySide
class StarvationTest {

    private static final int POLL = 50;

    @AutoClose
    final Scenario scenario = new Scenario(3);

    @EachProtocolAndListener
    void aBacklogOnOnePartitionHoldsUpTheOthersForAFewPollsOnly(Protocol protocol, Listener listener) {
        // The client drains one fetch of a partition before it turns to the next, so fetches are kept to one poll.
        for (int i = 0; i < 20; i++) {
            scenario.topic().sendTo(0, POLL);
        }
        Work work = new Work(scenario, 20);
        listener.of(scenario.service(), work)
                .protocol(protocol)
                .consumer("max.poll.records", POLL)
                // Room for a lone record, which the broker would otherwise send only from a fetch's first partition.
                .consumer("max.partition.fetch.bytes", 100)
                .start();
        scenario.awaitHandled(10);

        scenario.topic().sendTo(1, 1);
        scenario.topic().sendTo(2, 1);
        int sentAt = scenario.ledger().handled();
        scenario.awaitHandled(sentAt + 4 * POLL);

        assertThat(scenario.ledger().handlings().subList(0, sentAt + 4 * POLL))
                .extracting(handling -> handling.record().partition())
                .containsAll(scenario.topic().partitions());
        work.finish().assertClean();
    }
}
