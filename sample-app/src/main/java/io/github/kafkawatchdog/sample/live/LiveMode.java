package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.deployment.Audit;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Deployments;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.SlowDownstream;
import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** Keeps one deployment running, with orders arriving at a steady rate, and describes it for the page. */
@Component
public class LiveMode {

    private static final int SENDS_A_SECOND = 10;

    private final SampleProperties properties;
    private final int workers;
    private final Deployments deployments;
    private final HealthReader health;
    private final Clock clock;
    private volatile @Nullable Running running;

    private record Running(
            Deployment deployment, ChartRecorder recorder, DepartureLog departures, ThreadPoolTaskScheduler timers) {}

    LiveMode(
            SampleProperties properties,
            @Value("${kafka.watchdog.listeners.orders-workers.workers}") int workers,
            Deployments deployments,
            HealthReader health,
            Clock clock) {
        this.properties = properties;
        this.workers = workers;
        this.deployments = deployments;
        this.health = health;
        this.clock = clock;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The scheduler logs a failure and goes on.
    public synchronized void start() {
        Deployment deployment = deployments.open(properties.strategy());
        ChartRecorder recorder = new ChartRecorder(deployment, health, clock);
        recorder.askBroker();
        recorder.recordMoment();

        ThreadPoolTaskScheduler timers = new ThreadPoolTaskScheduler();
        timers.setThreadNamePrefix("live-");
        timers.setPoolSize(4);
        timers.setWaitForTasksToCompleteOnShutdown(true);
        timers.setAwaitTerminationSeconds(5);
        timers.initialize();
        running = new Running(deployment, recorder, new DepartureLog(), timers);

        timers.scheduleWithFixedDelay(recorder::recordMoment, ChartRecorder.PERIOD);
        timers.scheduleWithFixedDelay(recorder::askBroker, Duration.ofMillis(400));
        timers.scheduleWithFixedDelay(deployment.table()::purge, Duration.ofMinutes(1));
        timers.scheduleWithFixedDelay(() -> restartOutdated(deployment), Duration.ofMillis(100));
        AtomicLong sends = new AtomicLong();
        timers.scheduleAtFixedRate(
                () -> deployment.topic().place(ordersIn(sends.getAndIncrement())),
                Duration.ofSeconds(1).dividedBy(SENDS_A_SECOND));
    }

    private static void restartOutdated(Deployment deployment) {
        try {
            deployment.restartOutdated();
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    /** Rounds the running total and not each send, so that any rate comes out exact. */
    private int ordersIn(long send) {
        long rate = properties.rate();
        return (int) ((send + 1) * rate / SENDS_A_SECOND - send * rate / SENDS_A_SECOND);
    }

    @EventListener
    void onDeparture(Departure departure) {
        Running now = running;
        if (now != null) {
            now.departures().add(departure);
        }
    }

    /** Runs before {@link Deployments} deletes the topic that the timers use. */
    @EventListener(ContextClosedEvent.class)
    @Order(0)
    public synchronized void stop() throws InterruptedException {
        Running stopping = running;
        if (stopping != null) {
            running = null;
            // A restart on one of the timers may be waiting for a hung call.
            stopping.deployment().downstream().endDelays();
            stopping.timers().shutdown();
            stopping.deployment().close();
        }
    }

    public Deployment deployment() {
        return requireRunning().deployment();
    }

    PageState state() {
        Running now = requireRunning();
        Deployment deployment = now.deployment();
        SlowDownstream downstream = deployment.downstream();
        ChargeLog.Totals charges = deployment.charges().totals();
        DepartureLog.Snapshot departures = now.departures().snapshot();
        ChartRecorder.Snapshot charts = now.recorder().snapshot();
        Audit audit = now.recorder().recentAudit();
        return new PageState(
                clock.millis(),
                new PageState.Settings(
                        deployment.strategy().label(),
                        downstream.latency().toMillis(),
                        downstream.capacity(),
                        downstream.isAway(),
                        properties.interval().toMillis(),
                        properties.rate(),
                        Deployment.MAX_INSTANCES,
                        workers,
                        StagingWorkers.COUNT),
                new PageState.Count(
                        charges.handled(),
                        charges.repeated(),
                        departures.evictions(),
                        audit == null ? null : audit.lost(),
                        charges.repeatedAfter(),
                        departures.evictionsUnder(),
                        givenUpUnder(deployment)),
                deployment.instances(),
                deployment.isRestarting(),
                new PageState.Hangs(downstream.nextHangMillis(), downstream.hungCalls()),
                audit != null && audit.group().rebalancing(),
                audit == null ? List.of() : audit.group().partitions(),
                charts.problems(),
                charts.moments(),
                departures.rows());
    }

    private static Map<String, Integer> givenUpUnder(Deployment deployment) {
        Map<String, Integer> givenUp = new HashMap<>(deployment.deadLetters().byStrategy());
        givenUp.computeIfPresent(
                Strategy.STAGED.label(), (staged, none) -> deployment.table().count(State.PARKED));
        return givenUp;
    }

    private Running requireRunning() {
        Running now = running;
        if (now == null) {
            throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE, "The live mode is not running");
        }
        return now;
    }
}
