package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Source;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.Producer;

/** The incident's group, partitions and polls, with a downstream that stays slow. The listener is the same for all. */
public final class IncidentRow {

    private static final int WORKERS = 32;
    private static final int PER_POLL = 2000;
    private static final int SENDS_A_SECOND = 1000;
    private static final int TICKS_A_SECOND = 4;
    private static final Duration LENGTH = Duration.ofSeconds(30);
    private static final Load BACKLOG =
            Load.of(48, Incident.MEMBERS * PER_POLL).costing(150).keyed(i -> i % 10_000);

    private IncidentRow() {}

    public static void run(Bench bench) {
        // The interval is short, so that an eviction would need no long wait.
        Seat seat = bench.seat(BACKLOG)
                .perPoll(PER_POLL)
                .with("max.poll.interval.ms", 10_000)
                .with("heartbeat.interval.ms", 1000)
                .with("max.partition.fetch.bytes", 4 << 20);
        Contender workers = new Contender("`workers: " + WORKERS + "`", bench.workers(WORKERS), seat);
        List<Contender> contenders = List.of(
                new Contender("Without workers", bench.watchdog(), seat),
                workers,
                new Contender(
                        "Parallel Consumer, " + WORKERS + " threads",
                        bench.peer(new PeerOptions(WORKERS, 10_000)),
                        seat));
        CompletableFuture<Rounds<Incident.Result>> running = CompletableFuture.supplyAsync(
                () -> Rounds.once(new Incident(LENGTH, SENDS_A_SECOND), contenders), task -> new Thread(task).start());
        sendUntil(running, bench, seat.source());
        Rounds<Incident.Result> rounds = running.join();

        Report report = bench.report();
        report.table("", "Drained after, s", "Backlog after " + LENGTH.toSeconds() + " s", "Evictions");
        for (Contender each : contenders) {
            Incident.Result result = rounds.first(each);
            report.row(each.name(), drained(result), result.backlogAtEnd(), result.evictions());
        }
        Incident.Result result = rounds.first(workers);
        report.goal(
                "The backlog drains, with no eviction",
                "Seconds to drain: " + drained(result) + "; evictions: " + result.evictions(),
                !Double.isNaN(result.drainedSeconds()) && result.evictions() == 0);
    }

    private static void sendUntil(CompletableFuture<?> end, Bench bench, Source source) {
        try (Producer<String, String> producer = bench.cluster().newProducer(50)) {
            long start = System.nanoTime();
            int sent = 0;
            while (!end.isDone()) {
                Pause.of(Duration.ofSeconds(1).dividedBy(TICKS_A_SECOND));
                for (double due = (System.nanoTime() - start) / 1e9 * SENDS_A_SECOND; sent < due; sent++) {
                    producer.send(BACKLOG.record(source.topic(), BACKLOG.records() + sent));
                }
            }
        }
    }

    private static String drained(Incident.Result result) {
        return Double.isNaN(result.drainedSeconds()) ? "Never" : Report.text(result.drainedSeconds());
    }
}
