package io.github.kafkawatchdog.bench.dependency;

import static io.github.kafkawatchdog.bench.dependency.Dependency.Kind.COMPUTES;
import static io.github.kafkawatchdog.bench.dependency.Dependency.Kind.QUEUES;
import static io.github.kafkawatchdog.bench.dependency.Dependency.Kind.REJECTS;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/** {@code workers: auto}, judged by what its dependency sees. */
public final class AutoRows {

    /** The seconds that it has after the start or a change, and the length of a phase. */
    private static final int SETTLE = 10;

    private static final int PHASE = SETTLE + 6;

    private record Play(String name, Script script, Seat seat) {}

    private AutoRows() {}

    private static Service auto() {
        return Service.retrying(Service.Mode.PROTECT, Map.of("kafka.watchdog.workers", "auto"), 3, Duration.ZERO);
    }

    private static List<Timeline> together(Service service, List<Play> plays) {
        return Rounds.together(
                plays, play -> service.run(play.script(), play.seat().inNewGroup()));
    }

    public static void capacity(Bench bench) {
        Seat seat = bench.seat(Script.backlog(3, 150_000));
        Phase[] phases = {Phase.of(PHASE, 24), Phase.of(PHASE, 4), Phase.of(PHASE, 100)};
        List<Play> plays = List.of(
                new Play("Queues", Script.of(QUEUES, phases), seat),
                new Play("Rejects", Script.of(REJECTS, phases), seat));
        List<Timeline> timelines = together(auto(), plays);

        Report report = bench.report();
        report.table(
                "What is over its capacity",
                "Capacity",
                "Of the capacity",
                "Calls at once, mean",
                "Most",
                "Rejected, %",
                "Given up in the whole phase");
        for (int play = 0; play < plays.size(); play++) {
            boolean queues = plays.get(play).script().kind() == QUEUES;
            for (int i = 0; i < phases.length; i++) {
                Timeline seen = timelines.get(play).phase(i, SETTLE);
                String name = plays.get(play).name();
                int capacity = phases[i].capacity();
                double used = seen.ofCapacity(Script.COST);
                long givenUp = timelines.get(play).phase(i, 0).givenUp();
                report.row(name, capacity, used, seen.meanAtOnce(), seen.peakAtOnce(), seen.failedPercent(), givenUp);
                report.goal(
                        name + " over " + capacity
                                + (queues
                                        ? ": 0.9 of that, with at most twice as many calls at once"
                                        : ": 0.8 of that, under 3% rejected, and none given up"),
                        used,
                        queues
                                ? used >= 0.9 && seen.peakAtOnce() <= 2 * capacity
                                : used >= 0.8 && seen.failedPercent() < 3 && givenUp == 0);
            }
        }
    }

    public static void shared(Bench bench) {
        Seat seat = bench.seat(Script.backlog(48, 300_000)).with("heartbeat.interval.ms", 500);
        List<Play> plays = List.of(joining(4, 24, seat), joining(16, 100, seat));
        List<Timeline> timelines = together(auto(), plays);

        Report report = bench.report();
        report.table("Instances", "Capacity", "Of the capacity", "Calls at once, mean", "Most", "The smallest share");
        for (Timeline timeline : timelines) {
            for (int i = 0; i < timeline.phases().size(); i++) {
                Phase phase = timeline.phases().get(i);
                Timeline seen = timeline.phase(i, SETTLE);
                String name = i == 0 ? "" + phase.members() : phase.members() + ", one of them new";
                double used = seen.ofCapacity(Script.COST);
                report.row(name, phase.capacity(), used, seen.meanAtOnce(), seen.peakAtOnce(), seen.leastShare());
                report.goal(
                        name + ": 0.9 of the capacity, at most twice the calls at once, and half a share each",
                        used,
                        used >= 0.9 && seen.peakAtOnce() <= 2 * phase.capacity() && seen.leastShare() >= 0.5);
            }
        }
    }

    private static Play joining(int members, int capacity, Seat seat) {
        Phase phase = Phase.of(PHASE, capacity);
        return new Play("", Script.of(QUEUES, phase.withMembers(members - 1), phase.withMembers(members)), seat);
    }

    public static void costs(Bench bench) {
        int records = 60_000;
        int[] tenfold = new Random(1).ints(records, 5, 51).toArray();
        Load load = Script.backlog(3, records);
        Seat varying = bench.seat(load.costing(i -> tenfold[i]));
        Seat stragglers = bench.seat(load.costing(i -> i % 100 == 50 ? 2000 : Script.COST));
        Service auto = auto();
        List<Contender> contenders = new ArrayList<>(List.of(
                new Contender("5 to 50 ms by record", auto, varying),
                new Contender("20 ms, and 1 call in 100 takes 2 s", auto, stragglers)));
        List<Contender> autos = List.copyOf(contenders);
        for (int workers : new int[] {24, 32, 48}) {
            Service fixed = bench.workers(workers);
            autos.forEach(each -> contenders.add(new Contender("" + workers, fixed, each.seat())));
        }
        Rounds<Timeline> rounds = Rounds.once(Script.of(QUEUES, Phase.of(SETTLE + 15, 24)), contenders);

        Report report = bench.report();
        report.table("Costs", "`auto`, records a second", "Calls at once", "Best fixed number", "`auto` / that");
        for (Contender each : autos) {
            Timeline seen = rounds.first(each).phase(0, SETTLE);
            Contender best = contenders.stream()
                    .filter(it -> it != each && it.seat() == each.seat())
                    .max(Comparator.comparingDouble(
                            it -> rounds.first(it).phase(0, SETTLE).rate()))
                    .orElseThrow();
            double ratio = seen.rate() / rounds.first(best).phase(0, SETTLE).rate();
            report.row(each.name(), seen.rate(), seen.meanAtOnce(), best.name(), ratio);
            report.goal(each.name() + ": 0.9 of the best fixed number", ratio, ratio >= 0.9);
        }
    }

    public static void growth(Bench bench) {
        Service auto = auto();
        Phase open = Phase.of(SETTLE + 15, Phase.UNLIMITED);
        Script slowing = Script.of(QUEUES, Phase.of(5, Phase.UNLIMITED), open.slower(7.5));
        List<Play> plays = new ArrayList<>(List.of(
                new Play("Slows from 20 to 150 ms; 500 records a second", slowing.sending(500), empty(bench)),
                new Play("5 records a second", Script.of(QUEUES, open).sending(5), empty(bench)),
                new Play(
                        "9 records in 10 have one key",
                        Script.of(QUEUES, open),
                        bench.seat(Script.backlog(1, 50_000).keyed(i -> i % 10 == 0 ? i : 0)))));
        List<Timeline> timelines = new ArrayList<>(together(auto, plays));
        Play computing = new Play(
                "2 ms of CPU a record",
                Script.of(COMPUTES, Phase.of(PHASE, Phase.UNLIMITED)),
                bench.seat(Script.backlog(3, 50_000).costing(2)));
        plays.add(computing);
        timelines.addAll(together(auto, List.of(computing)));

        Report report = bench.report();
        report.table("", "Records a second", "Calls at once, mean", "Limit");
        for (int i = 0; i < plays.size(); i++) {
            Timeline seen = timelines.get(i).phase(timelines.get(i).phases().size() - 1, SETTLE);
            report.row(plays.get(i).name(), seen.rate(), seen.meanAtOnce(), seen.limits());
        }
        Timeline slow = timelines.get(0).phase(1, 0);
        double drained = slow.secondsToBacklog(250);
        report.table("", "Highest backlog", "Under 250 after, s");
        report.row("The dependency that slows", slow.highestBacklog(), drained);
        report.goal("The backlog drains", drained, !Double.isNaN(drained));
    }

    private static Seat empty(Bench bench) {
        return bench.seat(Script.backlog(3, 0));
    }

    public static void steady(Bench bench) {
        List<Phase> phases = new ArrayList<>(List.of(Phase.of(SETTLE, 24).slower(2)));
        phases.addAll(Collections.nCopies(5, Phase.of(120, 24).slower(2)));
        Timeline all = auto().run(
                        new Script(QUEUES, phases, 0),
                        bench.seat(Script.backlog(3, 380_000)).inNewGroup());

        Report report = bench.report();
        report.table("Minutes", "Of the capacity", "Calls at once, mean", "Most", "Mean call, ms");
        for (int i = 1; i < phases.size(); i++) {
            Timeline seen = all.phase(i, 0);
            report.row(
                    (2 * i - 2) + "–" + 2 * i,
                    seen.ofCapacity(2 * Script.COST),
                    seen.meanAtOnce(),
                    seen.peakAtOnce(),
                    seen.meanCallMillis());
        }
        double creep = all.phase(5, 0).meanAtOnce() / all.phase(1, 0).meanAtOnce();
        report.goal("The calls at once end within a tenth of where they began", creep, Math.abs(creep - 1) <= 0.1);
    }

    public static void day(Bench bench) {
        Script day = Script.of(
                QUEUES,
                Phase.of(15, 24),
                Phase.of(15, 4).slower(2),
                Phase.of(15, 40).slower(1.5),
                Phase.of(15, 100).slower(3),
                Phase.of(15, 30).slower(3),
                Phase.of(15, 12));
        Seat seat = bench.seat(Script.backlog(3, 120_000));
        Contender auto = new Contender("`auto`", auto(), seat);
        List<Contender> contenders = new ArrayList<>(List.of(auto));
        IntStream.of(12, 24, 40, 64, 100)
                .forEach(count -> contenders.add(new Contender("" + count, bench.workers(count), seat)));
        IntStream.of(40, 100)
                .forEach(count -> contenders.add(new Contender(
                        "Parallel Consumer, " + count, bench.peer(new PeerOptions(count, 10_000)), seat)));
        Rounds<Timeline> rounds = Rounds.once(day, contenders);

        Report report = bench.report();
        report.table("Workers", "Records a second", "Mean call, ms");
        contenders.forEach(each -> report.row(
                each.name(), rounds.first(each).rate(), rounds.first(each).meanCallMillis()));
        List<String> unbeaten = contenders.stream()
                .filter(each -> each != auto
                        && rounds.first(each).rate() >= rounds.first(auto).rate()
                        && rounds.first(each).meanCallMillis()
                                <= rounds.first(auto).meanCallMillis())
                .map(Contender::name)
                .toList();
        report.goal("No fixed number matches `auto` on both", unbeaten, unbeaten.isEmpty());
    }
}
