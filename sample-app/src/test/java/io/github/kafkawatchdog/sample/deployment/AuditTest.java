package io.github.kafkawatchdog.sample.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.sample.cluster.GroupSnapshot;
import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.DeadLetters;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AuditTest {

    /** Two partitions, in which the orders 0, 2, 4 and 1 are committed. */
    private final GroupSnapshot group =
            new GroupSnapshot(false, Map.of(), List.of(new Partition(0, null, 3, 5), new Partition(1, null, 1, 7)));

    private final ChargeLog charges = new ChargeLog();
    private final DeadLetters deadLetters = new DeadLetters();

    @Test
    void aCommittedOrderThatIsNeitherHandledNorStagedIsLost() {
        handle(0, 1);

        assertThat(Audit.of(group, List.of(2), charges, deadLetters).lost()).isEqualTo(1);
    }

    @Test
    void otherOrdersAndRepeatsDoNotMakeUpForALostOne() {
        handle(0, 1, 1, 3, 4, 5, 6);

        assertThat(Audit.of(group, List.of(7), charges, deadLetters).lost()).isEqualTo(1);
    }

    @Test
    void anOrderThatIsNotCommittedIsNotLost() {
        handle(0, 1, 2, 4);

        assertThat(Audit.of(group, List.of(), charges, deadLetters).lost()).isZero();
    }

    @Test
    void aDeadLetterIsNotLost() {
        handle(0, 1, 2);
        deadLetters.add(4, "observed");

        assertThat(Audit.of(group, List.of(), charges, deadLetters).lost()).isZero();
    }

    private void handle(int... orders) {
        IntStream.of(orders).forEach(order -> charges.record(order, "protected"));
    }
}
