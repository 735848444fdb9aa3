package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** What 20 listeners with 3 consumers each cost while no record comes. */
public final class IdleRow {

    private static final int LISTENERS = 20;
    private static final int CONSUMERS = 3;
    private static final int WORKERS = 32;
    private static final Duration IDLE = Duration.ofSeconds(5);

    private record Cost(double startSeconds, int threads, double corePercent) {}

    private IdleRow() {}

    public static void run(Bench bench) {
        Seat empty = bench.seat(Load.of(CONSUMERS, 0));
        Seat burst = bench.seat(Load.of(CONSUMERS, 2 * CONSUMERS * WORKERS).costing(2000));
        cost(bench, Service.Mode.PROTECT, empty, Duration.ZERO); // loads the classes
        Cost stock = cost(bench, Service.Mode.STOCK, empty, IDLE);
        Cost workers = cost(bench, Service.Mode.PROTECT, empty, IDLE);
        Cost used = cost(bench, Service.Mode.PROTECT, burst, IDLE);

        Report report = bench.report();
        report.table("", "Start, s", "Threads", "CPU, % of a core");
        report.row("Stock", stock.startSeconds(), stock.threads(), stock.corePercent());
        report.row("32 workers", workers.startSeconds(), workers.threads(), workers.corePercent());
        report.row("32 workers, after a burst on every consumer", "", used.threads(), used.corePercent());
        int added = workers.threads() - stock.threads();
        report.goal("Workers that have had no record have no thread", added, added < LISTENERS);
    }

    private static Cost cost(Bench bench, Service.Mode mode, Seat seat, Duration idle) {
        NewThreads threads = new NewThreads();
        AtomicInteger handled = new AtomicInteger();
        List<Seat> seats = Stream.generate(
                        () -> seat.with("heartbeat.interval.ms", 1000).inNewGroup())
                .limit(LISTENERS)
                .toList();
        long start = System.nanoTime();
        try (Service service = new Service(
                mode, Map.of("spring.kafka.listener.concurrency", CONSUMERS, "kafka.watchdog.workers", WORKERS))) {
            seats.forEach(each -> service.join(each, record -> {
                Pause.of(Duration.ofMillis(Load.millis(record)));
                handled.incrementAndGet();
            }));
            double startSeconds = (System.nanoTime() - start) / 1e9;
            seats.forEach(each -> bench.cluster().awaitMembers(each.group(), CONSUMERS));
            Wait.until(
                    "every record",
                    () -> handled.get() >= LISTENERS * seat.source().records());
            Pause.of(Duration.ofSeconds(1));

            return new Cost(startSeconds, threads.ids().length, 100 * threads.coreShareOver(idle));
        }
    }
}
