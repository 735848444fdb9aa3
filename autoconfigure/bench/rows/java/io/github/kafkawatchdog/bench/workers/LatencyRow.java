package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Runner;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** From send to the start of the call, with 16 workers of 20 ms at a tenth of their capacity. */
public final class LatencyRow {

    private static final int WORKERS = 16;
    private static final Duration COST = Duration.ofMillis(20);
    private static final double SENDS_A_SECOND = 80;
    private static final Duration LENGTH = Duration.ofSeconds(7);

    private LatencyRow() {}

    public static void run(Bench bench) {
        Seat seat = bench.seat(Load.of(3, 0));
        Match all = Match.of(bench, "Workers", seat, WORKERS);
        Contender stock = new Contender("Stock, with a listener that does nothing", withoutCost(bench.stock()), seat);
        List<Contender> contenders = new ArrayList<>(List.of(stock));
        contenders.addAll(all.contenders());

        // The warm-up is at a high rate, so that the code for polls of one record gets compiled.
        whileSending(
                bench,
                seat,
                1500,
                () -> Rounds.once(new Latencies(Duration.ofSeconds(4), Duration.ZERO), contenders.subList(0, 3)));
        Rounds<Latencies.Result> survey = whileSending(
                bench,
                seat,
                SENDS_A_SECOND,
                () -> Rounds.once(new Latencies(Duration.ofSeconds(2), COST), all.peers()));
        Contender best = all.peers().stream()
                .min(Comparator.comparingDouble(each -> survey.first(each).p99Millis()))
                .orElseThrow();
        Contender peer = new Contender("Parallel Consumer", best.runner(), best.seat());
        List<Contender> measured = List.of(stock, all.workers(), peer);
        Rounds<Latencies.Result> rounds = whileSending(
                bench,
                seat,
                SENDS_A_SECOND,
                () -> Rounds.sideBySide(3, Duration.ZERO, round -> new Latencies(LENGTH, COST), measured));

        Source few = bench.cluster().fill(Load.of(3, 100));
        Map<Contender, Double> idle = new HashMap<>();
        measured.forEach(each -> idle.put(
                each,
                new Contender(each.name(), each.runner(), each.seat().at(few))
                        .run(new IdleCpu(Duration.ofSeconds(2)))));

        Report report = bench.report();
        report.table("", "Median, ms", "P99, ms", "CPU when idle, ms a second");
        measured.forEach(each -> report.row(
                each.name(),
                rounds.of(each, Latencies.Result::medianMillis).median(),
                rounds.of(each, Latencies.Result::p99Millis),
                idle.get(each)));
        Spread added = rounds.difference(all.workers(), stock, Latencies.Result::p99Millis);
        report.goal("P99 within 5 ms of stock's", added, added.median() <= 5);
        double cpu = idle.get(all.workers()) - idle.get(stock);
        report.goal("No busy waiting: when idle, under 10 ms of CPU a second more than stock", cpu, cpu < 10);
    }

    /** One thread could not keep up with these calls, and its latency is wanted on a topic where nothing waits. */
    private static Runner withoutCost(Service stock) {
        return new Runner() {
            @Override
            @SuppressWarnings("unchecked")
            public <R extends Serializable> R run(Trial<R> trial, Seat seat) {
                return stock.run(
                        trial instanceof Latencies it ? (Trial<R>) new Latencies(it.length(), Duration.ZERO) : trial,
                        seat);
            }
        };
    }

    /** Sends at random times, at the given average rate, for as long as the measurement takes. */
    private static <T> T whileSending(Bench bench, Seat seat, double perSecond, Supplier<T> measurement) {
        CompletableFuture<T> result = CompletableFuture.supplyAsync(measurement, task -> new Thread(task).start());
        Random random = new Random(1);
        String value = "x".repeat(Load.RECORD_BYTES);
        try (Producer<String, String> producer = bench.cluster().newProducer(0)) {
            while (!result.isDone()) {
                Pause.of(Duration.ofNanos((long) (random.nextExponential() * 1e9 / perSecond)));
                int partition = random.nextInt(seat.source().partitions());
                producer.send(new ProducerRecord<>(seat.source().topic(), partition, Latencies.key(), value));
            }
        }
        return result.join();
    }
}
