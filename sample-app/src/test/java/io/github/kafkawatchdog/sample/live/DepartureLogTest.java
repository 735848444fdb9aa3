package io.github.kafkawatchdog.sample.live;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DepartureLogTest {

    private final DepartureLog log = new DepartureLog();

    @Test
    void theListIsBoundedButTheCountIsNotAndRestartsPushNoEvictionOut() {
        add(60, Strategy.OBSERVED, Cause.POLL_TIMEOUT);
        add(1, Strategy.PROTECTED, Cause.SESSION_TIMEOUT);
        add(60, Strategy.PROTECTED, Cause.GRACEFUL);

        DepartureLog.Snapshot snapshot = log.snapshot();

        assertThat(snapshot.evictionsUnder()).isEqualTo(Map.of("observed", 60, "protected", 1));
        assertThat(snapshot.rows())
                .hasSize(2 * DepartureLog.MAX_ROWS)
                .filteredOn(row -> !row.cause().equals("graceful"))
                .hasSize(DepartureLog.MAX_ROWS);
    }

    private void add(int times, Strategy strategy, Cause cause) {
        ConsumerId consumer = new ConsumerId(strategy.listener(), "group", "instance-1");
        for (int i = 0; i < times; i++) {
            log.add(new Departure(consumer, Instant.EPOCH, cause, "", "", Duration.ZERO, List.of(), 0L));
        }
    }
}
