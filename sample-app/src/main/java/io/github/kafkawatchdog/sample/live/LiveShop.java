package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.shop.Shop;
import io.github.kafkawatchdog.sample.shop.Shops;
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

/** A shop that stays open, with orders arriving at a steady rate. */
@Component
public class LiveShop {

    private static final int FEEDS_A_SECOND = 10;

    private final SampleProperties properties;
    private final Shops shops;
    private final WatchdogView watchdog;
    private final HealthEndpoint health;
    private final Clock clock;
    private volatile @Nullable Open open;

    private record Open(Shop shop, Recorder recorder, ThreadPoolTaskScheduler timers) {}

    LiveShop(SampleProperties properties, Shops shops, WatchdogView watchdog, HealthEndpoint health, Clock clock) {
        this.properties = properties;
        this.shops = shops;
        this.watchdog = watchdog;
        this.health = health;
        this.clock = clock;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The scheduler logs a failure and goes on.
    public synchronized void open() {
        Shop shop = shops.open(properties.strategy());
        Recorder recorder = new Recorder(shop, watchdog, health, clock);
        recorder.recordMoment();

        ThreadPoolTaskScheduler timers = new ThreadPoolTaskScheduler();
        timers.setThreadNamePrefix("live-");
        timers.setPoolSize(3);
        timers.setWaitForTasksToCompleteOnShutdown(true);
        timers.setAwaitTerminationSeconds(5);
        timers.initialize();
        timers.scheduleWithFixedDelay(recorder::recordMoment, Recorder.PERIOD);
        timers.scheduleWithFixedDelay(recorder::askBroker, Duration.ofMillis(400));
        timers.scheduleWithFixedDelay(shop.table()::purge, Duration.ofMinutes(1));
        AtomicLong feeds = new AtomicLong();
        timers.scheduleAtFixedRate(
                () -> feed(shop, feeds.getAndIncrement()), Duration.ofSeconds(1).dividedBy(FEEDS_A_SECOND));
        open = new Open(shop, recorder, timers);
    }

    /** Rounds the running total and not each feed, so that any rate comes out exact. */
    private void feed(Shop shop, long feed) {
        long rate = properties.rate();
        shop.topic().place((int) ((feed + 1) * rate / FEEDS_A_SECOND - feed * rate / FEEDS_A_SECOND));
    }

    /** Comes before {@link Shops} closes the shop, while the timers still have a topic to use. */
    @EventListener(ContextClosedEvent.class)
    @Order(0)
    public synchronized void close() throws InterruptedException {
        Open closing = open;
        if (closing != null) {
            open = null;
            closing.timers().shutdown();
            closing.shop().close();
        }
    }

    Shop shop() {
        return opened().shop();
    }

    Page page() {
        Open now = opened();
        Shop shop = now.shop();
        Page.Settings settings = new Page.Settings(
                shop.strategy().label(),
                shop.downstream().latency().toMillis(),
                properties.interval().toMillis(),
                properties.rate(),
                Shop.MAX_INSTANCES);
        return new Page(
                settings,
                shop.ledger().count(),
                shop.instances(),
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
