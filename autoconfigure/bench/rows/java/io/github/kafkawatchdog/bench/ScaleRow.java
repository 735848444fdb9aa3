package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Heap;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.testkit.Wait;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** What the watchdog costs as consumers and partitions grow. */
final class ScaleRow {

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Duration IDLE = Duration.ofSeconds(2);
    private static final int CONTAINERS = 200;
    private static final double MB = 1 << 20;

    private record Footprint(long heap, long series, long threads, double ownCpuMillis, double snapshotMillis) {}

    private ScaleRow() {}

    static void consumers(Bench bench) {
        Map<Integer, Source> topics = new HashMap<>();
        IntStream.of(1, 48, 480)
                .forEach(size -> topics.put(size, bench.cluster().fill(Load.of(size, size))));
        footprint(Service.Mode.PROTECT, topics.get(48), 10); // loads the classes
        Report report = bench.report();
        report.table(
                "Consumers",
                "Partitions each",
                "Stock's heap, KB each",
                "Added, KB each",
                "Threads added",
                "Their CPU, ms a second",
                "A snapshot of all, ms");
        List<Long> threads = new ArrayList<>();
        double mostKb = 0;
        for (int[] shape : new int[][] {{10, 1}, {100, 1}, {1000, 1}, {20, 48}, {20, 480}}) {
            int count = shape[0];
            Footprint stock = footprint(Service.Mode.STOCK, topics.get(shape[1]), count);
            Footprint watched = footprint(Service.Mode.PROTECT, topics.get(shape[1]), count);
            double addedKb = (watched.heap() - stock.heap()) / 1024.0 / count;
            long addedThreads = watched.threads() - stock.threads();
            report.row(
                    count,
                    shape[1],
                    stock.heap() / 1024.0 / count,
                    addedKb,
                    addedThreads,
                    watched.ownCpuMillis(),
                    watched.snapshotMillis());
            threads.add(addedThreads);
            mostKb = Math.max(mostKb, addedKb);
        }
        report.goal(
                "No more threads added for 1,000 consumers than for 10",
                threads.get(2) + " and " + threads.get(0),
                threads.get(2) <= threads.get(0));
        report.goal("64 KB added a consumer, up to 480 partitions each", mostKb, mostKb <= 64);
    }

    static void containers(Bench bench) {
        Source source = bench.cluster().fill(Load.of(3, 30));
        footprint(Service.Mode.PROTECT, source, 10); // loads the classes
        Footprint stock = footprint(Service.Mode.STOCK, source, CONTAINERS);
        Footprint watched = footprint(Service.Mode.PROTECT, source, CONTAINERS);
        double addedMb = (watched.heap() - stock.heap()) / MB;
        Report report = bench.report();
        report.table("", "Heap, MB", "Series a container", "Threads");
        report.row("Stock", stock.heap() / MB, (double) stock.series() / CONTAINERS, stock.threads());
        report.row(
                "Added by the watchdog",
                addedMb,
                (double) (watched.series() - stock.series()) / CONTAINERS,
                watched.threads() - stock.threads());
        report.goal("16.5 MB added for 200 containers", addedMb, addedMb <= 16.5);
    }

    /** Each consumer has a listener and a group of its own, and has read the topic. The service has been scraped. */
    private static Footprint footprint(Service.Mode mode, Source source, int count) {
        // By identity, since threads of the service before may still be ending.
        Set<Thread> threadsBefore = threads();
        try (Service service = new Service(mode)) {
            long seriesBefore = service.scrapeSeries();
            long heapBefore = Heap.live();
            AtomicLong handled = new AtomicLong();
            for (int i = 0; i < count; i++) {
                // A thousand idle consumers would otherwise keep the broker busy with empty fetches.
                Seat seat = new Seat(source).inNewGroup().with("fetch.max.wait.ms", count > CONTAINERS ? 3000 : 500);
                service.declare(seat, record -> handled.incrementAndGet()).start();
            }
            Wait.until("every record", () -> handled.get() >= (long) count * source.records());
            long cpuBefore = ownCpu();
            Pause.of(IDLE);
            double cpu = (ownCpu() - cpuBefore) / 1e6 / IDLE.toSeconds();
            double[] snapshots = IntStream.range(0, 21)
                    .mapToDouble(i -> snapshotMillis(service))
                    .toArray();
            long series = service.scrapeSeries() - seriesBefore;
            return new Footprint(
                    Heap.live() - heapBefore,
                    series,
                    threads().stream().filter(it -> !threadsBefore.contains(it)).count(),
                    cpu,
                    new Spread(snapshots).median());
        }
    }

    private static double snapshotMillis(Service service) {
        long start = System.nanoTime();
        service.watchdog().consumers();
        return (System.nanoTime() - start) / 1e6;
    }

    private static Set<Thread> threads() {
        return Thread.getAllStackTraces().keySet();
    }

    private static long ownCpu() {
        return threads().stream()
                .filter(thread -> thread.getName().startsWith("kafka-watchdog"))
                .mapToLong(thread -> THREADS.getThreadCpuTime(thread.getId()))
                .sum();
    }
}
