package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.junit.jupiter.api.Test;

class ProgressTest {

    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);

    private final Progress progress = new Progress(Duration.ofNanos(100));

    @Test
    void retriesOfDifferentRecordsAreProgress() {
        for (long now = 0; now < 1000; now += 10) {
            progress.retried(ORDERS, now / 90, now);
            assertThat(progress.stall(now)).isNull();
        }
    }

    @Test
    void aPauseCountsFromWhenNobodyWantsItAnyMore() {
        progress.paused(List.of(ORDERS), 0);
        progress.excuse(partition -> true, 500);

        assertThat(progress.stall(599)).isNull();
        assertThat(progress.stall(600)).isEqualTo(new Progress.Stall(Progress.Kind.PAUSED, "[orders-0]", 1, 500, 600));
        progress.forget(List.of(ORDERS));
        assertThat(progress.stall(600)).isNull();
    }

    @Test
    void aFailingPollIsNamedWithoutItsMessage() {
        for (long now = 0; now <= 100; now += 50) {
            progress.pollThrew(new IllegalStateException("card number 4111"), now);
        }

        assertThat(progress.stall(100))
                .isEqualTo(new Progress.Stall(Progress.Kind.POLL_FAILS, "java.lang.IllegalStateException", 3, 0, 100));
        progress.pollReturned(Set::of, 100);
        assertThat(progress.stall(100)).isNull();
    }

    @Test
    void onlyACommitOnAPausedPartitionShowsThatAcksStillArrive() {
        progress.paused(List.of(ORDERS), 0);
        progress.acknowledged(List.of(ORDERS), 90);
        progress.acknowledged(List.of(new TopicPartition("orders", 1)), 180);

        assertThat(progress.stall(189)).isNull();
        assertThat(progress.stall(190)).isNotNull();
    }

    @Test
    void aRefusedTopicIsAStallUntilTheConsumerHasPartitionsOfIt() {
        progress.pollThrew(new TopicAuthorizationException(Set.of("orders")), 0);
        progress.pollReturned(Set::of, 10);
        progress.pollReturned(() -> Set.of("mail"), 1000);
        assertThat(progress.stall(1000).subject()).isEqualTo("READ on topic orders");

        progress.pollReturned(() -> Set.of("orders"), 1100);
        assertThat(progress.stall(1100)).isNull();
    }
}
