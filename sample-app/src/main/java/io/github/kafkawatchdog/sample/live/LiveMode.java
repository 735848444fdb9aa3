package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Deployments;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** A deployment that stays open, with orders arriving at a steady rate. */
@Component
public class LiveMode {

    private static final int FEEDS_A_SECOND = 10;

    private final SampleProperties properties;
    private final Deployments deployments;
    private final WatchdogView watchdog;
    private final HealthEndpoint health;
    private final Clock clock;
    private volatile @Nullable Open open;

    private record Open(Deployment deployment, ChartRecorder recorder, ThreadPoolTaskScheduler timers) {}

    LiveMode(
            SampleProperties properties,
            Deployments deployments,
            WatchdogView watchdog,
            HealthEndpoint health,
            Clock clock) {
        this.properties = properties;
        this.deployments = deployments;
        this.watchdog = watchdog;
        this.health = health;
        this.clock = clock;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The scheduler logs a failure and goes on.
    public synchronized void open() {
        Deployment deployment = deployments.open(properties.strategy());
        ChartRecorder recorder = new ChartRecorder(deployment, watchdog, health, clock);
        recorder.recordMoment();

        ThreadPoolTaskScheduler timers = new ThreadPoolTaskScheduler();
        timers.setThreadNamePrefix("live-");
        timers.setPoolSize(3);
        timers.setWaitForTasksToCompleteOnShutdown(true);
        timers.setAwaitTerminationSeconds(5);
        timers.initialize();
        timers.scheduleWithFixedDelay(recorder::recordMoment, ChartRecorder.PERIOD);
        timers.scheduleWithFixedDelay(recorder::askBroker, Duration.ofMillis(400));
        timers.scheduleWithFixedDelay(deployment.table()::purge, Duration.ofMinutes(1));
        AtomicLong feeds = new AtomicLong();
        timers.scheduleAtFixedRate(
                () -> feed(deployment, feeds.getAndIncrement()),
                Duration.ofSeconds(1).dividedBy(FEEDS_A_SECOND));
        open = new Open(deployment, recorder, timers);
    }

    /** Rounds the running total and not each feed, so that any rate comes out exact. */
    private void feed(Deployment deployment, long feed) {
        long rate = properties.rate();
        deployment.topic().place((int) ((feed + 1) * rate / FEEDS_A_SECOND - feed * rate / FEEDS_A_SECOND));
    }

    /** Comes before {@link Deployments} closes the deployment, while the timers still have a topic to use. */
    @EventListener(ContextClosedEvent.class)
    @Order(0)
    public synchronized void close() throws InterruptedException {
        Open closing = open;
        if (closing != null) {
            open = null;
            closing.timers().shutdown();
            closing.deployment().close();
        }
    }

    Deployment deployment() {
        return opened().deployment();
    }

    PageState page() {
        Open now = opened();
        Deployment deployment = now.deployment();
        PageState.Settings settings = new PageState.Settings(
                deployment.strategy().label(),
                deployment.downstream().latency().toMillis(),
                properties.interval().toMillis(),
                properties.rate(),
                Deployment.MAX_INSTANCES);
        return new PageState(
                settings,
                deployment.charges().count(),
                deployment.instances(),
                now.recorder().partitions(),
                now.recorder().moments(),
                watchdog.departures());
    }

    private Open opened() {
        Open now = open;
        if (now == null) {
            throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, "The live mode is not running");
        }
        return now;
    }
}
