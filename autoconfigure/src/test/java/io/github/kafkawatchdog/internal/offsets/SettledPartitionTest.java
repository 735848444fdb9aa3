package io.github.kafkawatchdog.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tracker keeps a fully committed partition as one number, and must not forget anything by that. */
class SettledPartitionTest {

    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);

    private final OffsetTracker offsets = new OffsetTracker();

    @BeforeEach
    void commitTenRecordsAndPoll() {
        deliver(0, 10, 10);
        commit(10);
        offsets.finished();
    }

    @Test
    void itsPositionCountsInACommitWithoutArguments() {
        assertThat(offsets.preparePositions().offsets()).isEqualTo(at(10));
    }

    @Test
    void aSettledPartitionIsKnownToHaveAnOffset() {
        deliver(10, 15, 20);

        assertThat(offsets.withoutStartOffset(Set.of(ORDERS))).isEmpty();
    }

    @Test
    void aResetPastItsOffsetIsCommittedWhileTheNewRecordsAreHeld() {
        offsets.fetched(ORDERS, 45, 50, Optional.empty());

        assertThat(offsets.pending()).isEqualTo(at(45));
    }

    @Test
    void recordsBelowItsCommitCannotBeHandedBack() {
        offsets.sought(ORDERS, 5);
        deliver(5, 10, 10);

        assertThat(offsets.mayTakeBack(ORDERS, 7)).isFalse();
    }

    @Test
    void aCommitBackToAnEarlierOffsetIsRemembered() {
        commit(4);

        assertThat(offsets.uncommitted()).isEqualTo(6);
    }

    @Test
    void heldRecordsKeepItFromSettling() {
        deliver(10, 15, 20);
        commit(15);
        offsets.finished();

        assertThat(offsets.prepare(at(20), false).offsets()).isEqualTo(at(15));
    }

    @Test
    void aRevocationForgetsIt() {
        offsets.revoked(Set.of(ORDERS));

        assertThat(offsets.preparePositions().offsets()).isEmpty();
    }

    @Test
    void leavingForgetsASettledPartition() {
        offsets.left();

        assertThat(offsets.preparePositions().offsets()).isEmpty();
    }

    private void deliver(long from, long to, long fetchedTo) {
        offsets.fetched(ORDERS, from, fetchedTo, Optional.empty());
        offsets.delivered(ORDERS, to, to, Optional.empty());
    }

    private void commit(long offset) {
        offsets.confirmed(offsets.prepare(at(offset), false).offsets());
    }

    private static Map<TopicPartition, OffsetAndMetadata> at(long offset) {
        return Map.of(ORDERS, new OffsetAndMetadata(offset));
    }
}
