package io.github.kafkawatchdog.sample.staging;

import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/**
 * {@code DEGRADED} while orders wait too long in the table and the table is not draining. Kafka's lag and the watchdog
 * see only the insert, so they stay healthy however slow the downstream is.
 */
@Component("stagingTableHealthIndicator")
class StagingHealthIndicator implements HealthIndicator {

    private static final Duration TOLERATED_WAIT = Duration.ofSeconds(2);
    private static final Duration SAMPLE_PERIOD = Duration.ofSeconds(2);
    private static final int SAMPLES = 4;
    private static final int RISING = 1;
    private static final int FALLING = -1;

    private final StagingTable table;
    private final Clock clock;

    /** The last sizes of the table, oldest first. They are taken by the health checks themselves. */
    private final List<Size> sizes = new ArrayList<>();

    private boolean fallingBehind;

    private record Size(Instant at, int waiting) {}

    StagingHealthIndicator(StagingTable table, Clock clock) {
        this.table = table;
        this.clock = clock;
    }

    @Override
    public synchronized Health health() {
        int waiting = table.count(State.WAITING);
        Duration wait = table.longestWait();
        sample(new Size(clock.instant(), waiting));
        if (wait.compareTo(TOLERATED_WAIT) < 0 || hasKept(FALLING)) {
            fallingBehind = false;
        } else if (hasKept(RISING)) {
            fallingBehind = true;
        }
        if (!fallingBehind) {
            return Health.up().withDetail("waiting", waiting).build();
        }
        return Health.status("DEGRADED")
                .withDetail("waiting", waiting)
                .withDetail(
                        "problem",
                        "%d orders wait in the staging table, the oldest for %d s (limit %d s)."
                                .formatted(waiting, wait.toSeconds(), TOLERATED_WAIT.toSeconds()))
                .build();
    }

    private void sample(Size size) {
        if (sizes.isEmpty()
                || !size.at().isBefore(sizes.get(sizes.size() - 1).at().plus(SAMPLE_PERIOD))) {
            sizes.add(size);
        }
        if (sizes.size() > SAMPLES) {
            sizes.remove(0);
        }
    }

    /** Every step must agree: a backlog that moves from Kafka into the table makes it rise briefly, and then drains. */
    private boolean hasKept(int direction) {
        return sizes.size() == SAMPLES
                && IntStream.range(1, SAMPLES)
                        .map(i -> sizes.get(i).waiting() - sizes.get(i - 1).waiting())
                        .allMatch(step -> Integer.signum(step) == direction);
    }
}
