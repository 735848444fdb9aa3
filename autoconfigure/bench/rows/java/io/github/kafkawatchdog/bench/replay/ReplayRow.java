package io.github.kafkawatchdog.bench.replay;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Child;
import io.github.kafkawatchdog.bench.rig.Cluster;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Notice;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The incident at its own shape: 16 instances in 4 processes, 48 partitions, 2,000 records a poll. */
public final class ReplayRow {

    private static final int HOSTS = 4;
    private static final int INSTANCES = 16;
    private static final int SEEDS = 2;
    private static final Duration LENGTH = Duration.ofMinutes(30).dividedBy(Downstream.SPEED);

    private ReplayRow() {}

    public static void run(Bench bench) {
        Seat seat = bench.seat(Load.of(48, 288_000))
                .perPoll(2000)
                .with("max.poll.interval.ms", 300_000 / Downstream.SPEED)
                .with("heartbeat.interval.ms", 3000 / Downstream.SPEED)
                // At the default, a member's three partitions could not fill a poll.
                .with("max.partition.fetch.bytes", 4 << 20);
        List<Child> hosts =
                Stream.generate(() -> new Child(Host.class)).limit(HOSTS).toList();
        bench.report()
                .table(
                        "Seed",
                        "Mode",
                        "Members lost of " + INSTANCES,
                        "Evictions",
                        "Handled",
                        "Repeated",
                        "Committed unhandled",
                        "Shortest warning before an eviction, scaled s");
        List<Host.Result> results = new ArrayList<>();
        for (int seed = 1; seed <= SEEDS; seed++) {
            results.addAll(replay(bench, hosts, seat, seed));
        }
        long lost = results.stream()
                .filter(result -> result.mode() == Service.Mode.PROTECT && result.evictions() > 0)
                .count();
        int members = SEEDS * INSTANCES;
        bench.report().goal("Under 2% of members lost", lost + " of " + members, lost < 0.02 * members);
    }

    /** The three modes run at the same time, each as a group of its own. */
    private static List<Host.Result> replay(Bench bench, List<Child> hosts, Seat seat, int seed) {
        Cluster cluster = bench.cluster();
        Map<Service.Mode, Seat> seats = new EnumMap<>(Service.Mode.class);
        for (Service.Mode mode : Service.Mode.values()) {
            seats.put(mode, seat.inNewGroup());
        }
        List<Long> seeds = new SplittableRandom(seed).longs(INSTANCES).boxed().toList();
        int each = INSTANCES / HOSTS;
        Rounds.together(hosts, host -> {
            int from = hosts.indexOf(host) * each;
            return host.ask(new Host.Join(seats, List.copyOf(seeds.subList(from, from + each))));
        });
        seats.values().forEach(it -> cluster.awaitMembers(it.group(), INSTANCES));
        List<Host.Result> results =
                Rounds.together(hosts, host -> host.<Host.Result[]>ask(new Host.Work(LENGTH))).stream()
                        .flatMap(Arrays::stream)
                        .toList();
        seats.forEach((mode, it) -> print(
                bench.report(),
                seed,
                mode,
                results.stream().filter(result -> result.mode() == mode).toList(),
                cluster.committed(it.group())));
        return results;
    }

    private static void print(
            Report report,
            int seed,
            Service.Mode mode,
            List<Host.Result> results,
            Map<TopicPartition, OffsetAndMetadata> committed) {
        long distinct = 0;
        long skipped = 0;
        for (Map.Entry<TopicPartition, OffsetAndMetadata> commit : committed.entrySet()) {
            BitSet handled = new BitSet();
            results.forEach(result ->
                    handled.or(result.handled().getOrDefault(commit.getKey().partition(), new BitSet())));
            int offset = (int) commit.getValue().offset();
            distinct += handled.cardinality();
            skipped += offset - handled.get(0, offset).cardinality();
        }
        report.row(
                seed,
                mode == Service.Mode.STOCK ? "Stock" : "`" + mode.name().toLowerCase(Locale.ROOT) + "`",
                results.stream().filter(result -> result.evictions() > 0).count(),
                results.stream().mapToInt(Host.Result::evictions).sum(),
                distinct,
                results.stream().mapToLong(Host.Result::calls).sum() - distinct,
                skipped,
                Notice.summary(results.stream()
                        .flatMap(result -> result.notices().stream())
                        .toList()));
    }
}
