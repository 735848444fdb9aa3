package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.sample.cluster.OrderTopic.Partition;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.live.PageState.Moment;
import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;

/** Keeps the last minute, so that a page opened late shows it too. */
final class ChartRecorder {

    static final Duration PERIOD = Duration.ofMillis(200);

    private static final int MAX_MOMENTS = 300;

    private final Deployment deployment;
    private final WatchdogView watchdog;
    private final HealthEndpoint health;
    private final Clock clock;
    private final Deque<Moment> moments = new ArrayDeque<>();
    private volatile List<Partition> partitions = List.of();

    ChartRecorder(Deployment deployment, WatchdogView watchdog, HealthEndpoint health, Clock clock) {
        this.deployment = deployment;
        this.watchdog = watchdog;
        this.health = health;
        this.clock = clock;
    }

    /** Apart from {@link #recordMoment()}, so that a slow broker leaves no hole in the charts. */
    void askBroker() {
        partitions = deployment.topic().partitions();
    }

    void recordMoment() {
        Moment moment = new Moment(
                clock.millis(),
                deployment.strategy().label(),
                health.health().getStatus().getCode(),
                partitions.stream().mapToLong(Partition::lag).sum(),
                deployment.table().count(State.WAITING),
                watchdog.readings());
        synchronized (moments) {
            if (moments.size() == MAX_MOMENTS) {
                moments.removeFirst();
            }
            moments.addLast(moment);
        }
    }

    List<Moment> moments() {
        synchronized (moments) {
            return List.copyOf(moments);
        }
    }

    List<Partition> partitions() {
        return partitions;
    }
}
