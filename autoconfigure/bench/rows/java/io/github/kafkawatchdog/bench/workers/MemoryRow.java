package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Heap;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.serialization.Deserializer;

/** The heap that one member holds while it works on a backlog. The row's JVM has 256 MB, and ends if that runs out. */
public final class MemoryRow {

    private static final int WORKERS = 32;
    private static final int SAMPLES = 6;

    private record Shape(String name, Load load, String compression, UnaryOperator<Seat> seat) {}

    private static final Shape OUTAGE = new Shape(
            "1 KB records, and every call fails; workers have `outage`",
            Load.of(3, 50_000).sized(1000).costing(20),
            "none",
            seat -> seat);

    private static final List<Shape> SHAPES = List.of(
            new Shape(
                    "50 KB records, zstd, 24 partitions of one key each",
                    Load.of(24, 2400).sized(50_000).keyed(i -> i % 24).costing(50),
                    "zstd",
                    seat -> seat),
            new Shape(
                    "1 KB records that deserialize to 14 KB",
                    Load.of(3, 50_000).sized(1000).costing(20),
                    "none",
                    seat -> seat.with("value.deserializer", Expanding.class.getName())),
            new Shape(
                    "1 KB records, 500 partitions",
                    Load.of(500, 50_000).sized(1000).costing(20),
                    "none",
                    seat -> seat));

    private MemoryRow() {}

    public static void run(Bench bench) {
        Service workers = bench.workers(WORKERS);
        Report report = bench.report();
        report.table("", "Backlog", "Stock, MB", "32 workers, MB", "Difference");
        SHAPES.forEach(shape -> rows(bench, shape, bench.stock(), workers));
        Map<String, Object> waiting = Map.of("kafka.watchdog.workers", WORKERS, "kafka.watchdog.outage", "1m");
        rows(bench, OUTAGE, failing(bench.stock()), failing(new Service(Service.Mode.PROTECT, waiting)));
    }

    private static void rows(Bench bench, Shape shape, Library withoutWorkers, Library workers) {
        for (int times : new int[] {1, 10}) {
            Load load = shape.load().times(times);
            Seat seat = shape.seat()
                    .apply(new Seat(bench.cluster().fill(load, Map.of("compression.type", shape.compression()))));
            double stock = new Contender("Stock", withoutWorkers, seat).run(MemoryRow::mostMegabytes);
            double own = new Contender("Workers", workers, seat).run(MemoryRow::mostMegabytes);
            bench.report().row(shape.name(), load.records(), stock, own, own - stock);
            bench.report()
                    .goal(
                            shape.name() + ", " + Report.text(load.records()) + ": within 64 MB of stock",
                            own - stock,
                            own - stock <= 64);
        }
    }

    private static Library failing(Service service) {
        return (seat, handler) -> service.join(seat, record -> {
            handler.handle(record);
            throw new IllegalStateException("The downstream is away");
        });
    }

    private static Double mostMegabytes(Library library, Seat seat) {
        Downstream downstream = new Downstream(
                seat.source().partitions(),
                seat.source().records(),
                seat.source().records() / seat.source().partitions() + 1);
        long before = Heap.live();
        long most = 0;
        try (Library.Member member = library.join(seat, downstream)) {
            downstream.awaitFirst();
            for (int i = 0; i < SAMPLES; i++) {
                Pause.of(Duration.ofMillis(400));
                most = Math.max(most, Heap.afterCollection());
            }
            downstream.stop();
        }
        return (most - before) / (double) (1 << 20);
    }

    /** Makes a value of 14 times its bytes, as JSON that is read into maps has. */
    public static final class Expanding implements Deserializer<String> {

        @Override
        public String deserialize(String topic, byte[] data) {
            return new String(data, StandardCharsets.UTF_8).repeat(14);
        }
    }
}
