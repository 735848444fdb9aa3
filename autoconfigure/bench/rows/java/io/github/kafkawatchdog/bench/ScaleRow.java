package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.CountingDeserializer;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.bench.rig.Table;
import io.github.kafkawatchdog.bench.rig.Trial;
import io.github.kafkawatchdog.testkit.Wait;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** What the watchdog costs as consumers, partitions and polls grow. */
final class ScaleRow {

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final Duration IDLE = Duration.ofSeconds(5);

    private record Footprint(long heap, long threads, double ownCpuMillis, double snapshotMillis) {}

    private ScaleRow() {}

    static void consumers(Bench bench) {
        Map<Integer, Source> topics = new HashMap<>();
        IntStream.of(1, 48, 480)
                .forEach(size -> topics.put(size, bench.cluster().fill(size, size, i -> 0)));
        footprint(Service.Mode.PROTECT, topics.get(48), 10); // loads the classes
        Table.head(
                "Consumers",
                "Consumers",
                "Partitions each",
                "Stock's heap, KB a consumer",
                "Added, KB a consumer",
                "Threads added",
                "Their CPU, ms a second",
                "One snapshot of all, ms");
        for (int[] shape : new int[][] {{10, 1}, {100, 1}, {1000, 1}, {20, 48}, {20, 480}}) {
            int count = shape[0];
            Footprint stock = footprint(Service.Mode.STOCK, topics.get(shape[1]), count);
            Footprint watched = footprint(Service.Mode.PROTECT, topics.get(shape[1]), count);
            Table.row(
                    count,
                    shape[1],
                    stock.heap() / 1024.0 / count,
                    (watched.heap() - stock.heap()) / 1024.0 / count,
                    watched.threads() - stock.threads(),
                    watched.ownCpuMillis(),
                    watched.snapshotMillis());
        }
    }

    /** Each consumer has a listener and a group of its own, and has read the topic. */
    private static Footprint footprint(Service.Mode mode, Source source, int count) {
        // By identity, since threads of the service before may still be ending.
        Set<Thread> threadsBefore = threads();
        try (Service service = new Service(mode)) {
            long heapBefore = liveHeap();
            AtomicLong handled = new AtomicLong();
            for (int i = 0; i < count; i++) {
                // A thousand idle consumers would otherwise keep the broker busy with empty fetches.
                Seat seat = new Seat(source).inNewGroup().with("fetch.max.wait.ms", count > 100 ? 3000 : 500);
                service.declare(seat, record -> handled.incrementAndGet()).start();
            }
            Wait.until("every record", () -> handled.get() >= (long) count * source.records());
            long cpuBefore = ownCpu();
            Pause.of(IDLE);
            double cpu = (ownCpu() - cpuBefore) / 1e6 / IDLE.toSeconds();
            double[] snapshots = IntStream.range(0, 21)
                    .mapToDouble(i -> snapshotMillis(service))
                    .toArray();
            return new Footprint(
                    liveHeap() - heapBefore,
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

    /** The least of several, since the consumers go on allocating, and some objects take two collections to go. */
    private static long liveHeap() {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 3; i++) {
            System.gc();
            least = Math.min(
                    least,
                    ManagementFactory.getMemoryPoolMXBeans().stream()
                            .filter(pool -> pool.getType() == MemoryType.HEAP)
                            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                            .sum());
        }
        return least;
    }

    /** Counts from outside: the records that have been deserialized and have not reached the listener. */
    static void held(Bench bench) {
        List<Contender> contenders = new ArrayList<>();
        for (int partitions : new int[] {48, 480}) {
            Seat seat = CountingDeserializer.in(new Seat(bench.cluster().fill(partitions, 45_000, i -> 1)));
            for (int perPoll : new int[] {2000, 20_000}) {
                String name = partitions + " partitions, " + perPoll + " a poll";
                contenders.add(Contender.of(name, bench.watchdog(), seat.perPoll(perPoll)));
            }
        }
        Rounds rounds = Rounds.sideBySide(1, round -> Trial.drain(Duration.ofSeconds(90), Duration.ZERO), contenders);
        Table.head("Held records", "", "Most held", "Handled of 45000", "Deserialized");
        rounds.outcomes().forEach((each, outcomes) -> {
            Outcome outcome = outcomes.get(0);
            Table.row(each.name(), outcome.mostAhead(), outcome.distinct(), outcome.deserialized());
        });
    }
}
