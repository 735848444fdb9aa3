package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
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
        assertThat(progress.stall(600)).contains("[orders-0] paused");
        progress.givenUp(List.of(ORDERS));
        assertThat(progress.stall(600)).isNull();
    }

    @Test
    void aFailingPollIsNamedWithoutItsMessage() {
        for (long now = 0; now <= 100; now += 50) {
            progress.pollThrew(new IllegalStateException("card number 4111"), now);
        }

        assertThat(progress.stall(100))
                .contains("3 times", "IllegalStateException")
                .doesNotContain("4111");
        progress.pollReturned();
        assertThat(progress.stall(100)).isNull();
    }
}
