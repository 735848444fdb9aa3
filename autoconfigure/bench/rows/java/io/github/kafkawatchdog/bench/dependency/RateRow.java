package io.github.kafkawatchdog.bench.dependency;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.springframework.kafka.listener.MessageListenerContainer;

/** {@code rate: 100/s} for a group that grows from one member to four, and shrinks again. */
public final class RateRow {

    private static final long SECOND = Duration.ofSeconds(1).toNanos();
    private static final int[] MEMBERS = {1, 2, 3, 4, 3, 2, 1};

    private static final int PARTITIONS = 12;

    /** From the end of a rebalance, for the new owners to fetch. */
    private static final Duration SETTLE = Duration.ofSeconds(1);

    private static final Duration STEADY = Duration.ofSeconds(4);

    private record Group(String protocol, int workers, Service service, Seat seat) {}

    /** The times of all calls, and those from which the group was steady. */
    private record Calls(List<Long> times, List<Long> steadyFrom) {

        /** The calls in each second that begins with a call, or just after one. */
        IntSummaryStatistics inASecond(long from, long to) {
            IntSummaryStatistics counts = new IntSummaryStatistics();
            for (int first = 0, end = 0; first < times.size(); first++) {
                long start = times.get(first);
                while (end < times.size() && times.get(end) - start < SECOND) {
                    end++;
                }
                if (start - from >= 0 && to - start >= SECOND) {
                    counts.accept(end - first);
                    counts.accept(end - first - 1);
                }
            }
            return counts;
        }
    }

    private RateRow() {}

    public static void run(Bench bench) {
        Seat seat = bench.seat(Script.backlog(PARTITIONS, 36_000));
        Seat eager = seat.with("heartbeat.interval.ms", 500);
        Seat cooperative = eager.with("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
        Service onWorkers = service(4);
        List<Group> groups = List.of(
                new Group("Eager", 1, service(1), eager),
                new Group("Cooperative", 4, onWorkers, cooperative),
                new Group("Consumer", 4, onWorkers, seat.with("group.protocol", "consumer")));
        List<Calls> results = Rounds.together(groups, RateRow::play);

        Report report = bench.report();
        report.table("Protocol", "Workers", "Records a second", "Quietest second", "Busiest second");
        for (int i = 0; i < groups.size(); i++) {
            Group group = groups.get(i);
            Calls calls = results.get(i);
            IntSummaryStatistics steady = new IntSummaryStatistics();
            long served = 0;
            for (long from : calls.steadyFrom()) {
                steady.combine(calls.inASecond(from, from + STEADY.toNanos()));
                served += calls.times().stream()
                        .filter(time -> time - from >= 0 && time - from < STEADY.toNanos())
                        .count();
            }
            long start = calls.times().get(0);
            int busiest = calls.inASecond(start, System.nanoTime()).getMax();
            double mean = (double) served / MEMBERS.length / STEADY.toSeconds();
            report.row(group.protocol(), group.workers(), mean, steady.getMin(), busiest);
            report.goal(group.protocol() + ": never over 110 in a second", busiest, busiest <= 110);
            report.goal(group.protocol() + ": at least 95 in each second", steady.getMin(), steady.getMin() >= 95);
        }
    }

    private static Service service(int workers) {
        return new Service(
                Service.Mode.PROTECT, Map.of("kafka.watchdog.workers", workers, "kafka.watchdog.rate", "100/s"));
    }

    private static Calls play(Group group) {
        Seat seat = group.seat().inNewGroup();
        Queue<Long> times = new ConcurrentLinkedQueue<>();
        List<Long> steadyFrom = new ArrayList<>();
        List<MessageListenerContainer> members = new ArrayList<>();
        for (int size : MEMBERS) {
            if (size > members.size()) {
                members.add(group.service().declare(seat, record -> {
                    times.add(System.nanoTime());
                    Pause.of(Duration.ofMillis(2));
                }));
                members.get(size - 1).start();
            } else {
                members.remove(0).stop();
            }
            while (!members.stream().allMatch(it -> it.getAssignedPartitions().size() == PARTITIONS / size)) {
                Pause.of(Duration.ofMillis(20));
            }
            Pause.of(SETTLE);
            steadyFrom.add(System.nanoTime());
            Pause.of(STEADY);
        }
        members.forEach(MessageListenerContainer::stop);
        return new Calls(times.stream().sorted().toList(), steadyFrom);
    }
}
