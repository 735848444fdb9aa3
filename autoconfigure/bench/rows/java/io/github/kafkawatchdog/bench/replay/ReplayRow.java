package io.github.kafkawatchdog.bench.replay;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Child;
import io.github.kafkawatchdog.bench.rig.Cluster;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Table;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The incident at its own shape: 16 instances in 4 processes, 48 partitions, 2,000 records a poll. */
public final class ReplayRow {

    private static final int HOSTS = 4;
    private static final int INSTANCES = 16;
    private static final int SEEDS = 2;
    private static final Duration LENGTH = Duration.ofMinutes(45).dividedBy(Downstream.SPEED);

    private ReplayRow() {}

    public static void run(Bench bench) {
        Seat seat = new Seat(bench.cluster().fill(48, 360_000, i -> 0))
                .perPoll(2000)
                .with("max.poll.interval.ms", 300_000 / Downstream.SPEED)
                .with("heartbeat.interval.ms", 3000 / Downstream.SPEED)
                // At the default, a member's three partitions could not fill a poll.
                .with("max.partition.fetch.bytes", 4 << 20);
        List<Child> hosts =
                Stream.generate(() -> new Child(Host.class)).limit(HOSTS).toList();
        Table.head(
                "The incident",
                "Seed",
                "Mode",
                "Members lost of " + INSTANCES,
                "Evictions",
                "Handled",
                "Repeated",
                "Committed unhandled",
                "Warning before each eviction, scaled s");
        try {
            for (int seed = 1; seed <= SEEDS; seed++) {
                replay(bench.cluster(), hosts, seat, seed);
            }
        } finally {
            hosts.forEach(Child::close);
        }
    }

    /** The three modes run at the same time, each as a group of its own. */
    private static void replay(Cluster cluster, List<Child> hosts, Seat seat, int seed) {
        Map<Service.Mode, Seat> seats = new EnumMap<>(Service.Mode.class);
        for (Service.Mode mode : Service.Mode.values()) {
            seats.put(mode, seat.inNewGroup());
        }
        List<Long> seeds = new SplittableRandom(seed).longs(INSTANCES).boxed().toList();
        int each = INSTANCES / HOSTS;
        Rounds.together(hosts, host -> {
            int from = hosts.indexOf(host) * each;
            return host.ask(new Host.Join(seats, List.copyOf(seeds.subList(from, from + each))), Boolean.class);
        });
        seats.values()
                .forEach(it ->
                        Wait.patiently("a whole group").ignoreExceptions().until(() -> isWhole(cluster, it.group())));
        List<Host.Report> reports =
                Rounds.together(hosts, host -> host.ask(new Host.Work(LENGTH), Host.Report[].class)).stream()
                        .flatMap(Arrays::stream)
                        .toList();
        seats.forEach((mode, it) -> print(
                seed,
                mode,
                reports.stream().filter(report -> report.mode() == mode).toList(),
                cluster.committed(it.group())));
    }

    private static boolean isWhole(Cluster cluster, String group) {
        ConsumerGroupDescription description = Wait.result(
                        cluster.admin().describeConsumerGroups(List.of(group)).all())
                .get(group);
        return description.members().stream()
                        .filter(member -> !member.assignment().topicPartitions().isEmpty())
                        .count()
                == INSTANCES;
    }

    private static void print(
            int seed, Service.Mode mode, List<Host.Report> reports, Map<TopicPartition, OffsetAndMetadata> committed) {
        long distinct = 0;
        long skipped = 0;
        for (Map.Entry<TopicPartition, OffsetAndMetadata> commit : committed.entrySet()) {
            BitSet handled = new BitSet();
            reports.forEach(report ->
                    handled.or(report.handled().getOrDefault(commit.getKey().partition(), new BitSet())));
            int offset = (int) commit.getValue().offset();
            distinct += handled.cardinality();
            skipped += offset - handled.get(0, offset).cardinality();
        }
        Table.row(
                seed,
                mode.name().toLowerCase(Locale.ROOT),
                reports.stream().filter(report -> report.evictions() > 0).count(),
                reports.stream().mapToInt(Host.Report::evictions).sum(),
                distinct,
                reports.stream().mapToLong(Host.Report::calls).sum() - distinct,
                skipped,
                reports.stream().flatMap(report -> report.notices().stream()).toList());
    }
}
