package io.github.kafkawatchdog.bench.dependency;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** A dependency that fails, for a listener whose error handler makes three attempts and then gives a record up. */
public final class OutageRows {

    private static final int WORKERS = 32;
    private static final int ATTEMPTS = 3;
    private static final Phase UP = Phase.of(8, Phase.UNLIMITED);

    private OutageRows() {}

    public static void outage(Bench bench) {
        Seat seat = bench.seat(Script.backlog(3, 60_000));
        outage(bench, seat, 8, Duration.ofMillis(300), "Down for 8 s; attempts 300 ms apart");
        outage(bench, seat, 12, Duration.ZERO, "Down for 12 s; no back-off");
    }

    private static void outage(Bench bench, Seat seat, int seconds, Duration backOff, String title) {
        Phase down = Phase.of(seconds, Phase.UNLIMITED).with(Phase.Failing.ALL);
        Field field = Field.of(bench, seat, backOff);
        Rounds<Timeline> rounds = Rounds.once(
                Script.of(Dependency.Kind.QUEUES, UP, down, Phase.of(8, Phase.UNLIMITED)), field.contenders());

        Report report = bench.report();
        report.table(title, "Records a second before", "Good records given up", "Failed calls", "Full speed after, s");
        for (Contender each : field.contenders()) {
            Timeline all = rounds.first(each);
            report.row(each.name(), all.phase(0, 5).rate(), all.givenUp(), all.failed(), secondsToFullSpeed(all));
        }
        long oneThread = 1 + seconds * 1000L / (ATTEMPTS * Script.COST + (ATTEMPTS - 1) * backOff.toMillis());
        long workers = rounds.first(field.workers()).givenUp();
        report.goal(title + ": no more given up than one thread could, " + oneThread, workers, workers <= oneThread);
        Timeline waited = rounds.first(field.waiting());
        report.goal(
                title + ": with `outage`, none given up, and full speed within 6 s",
                waited.givenUp() + "; " + secondsToFullSpeed(waited),
                waited.givenUp() == 0 && secondsToFullSpeed(waited) <= 6);
    }

    private static double secondsToFullSpeed(Timeline all) {
        return all.phase(2, 0).secondsToRate(0.9 * all.phase(0, 5).rate());
    }

    public static void backOff(Bench bench) {
        Field field = Field.of(bench, bench.seat(Script.backlog(3, 60_000)), Duration.ofSeconds(1));
        Phase failing = Phase.of(12, Phase.UNLIMITED).with(Phase.Failing.FIRST_OF_ONE_RECORD_IN_50);
        Rounds<Timeline> rounds = Rounds.once(Script.of(Dependency.Kind.QUEUES, UP, failing), field.contenders());

        Report report = bench.report();
        report.table("", "Records a second", "Of its speed with no failure", "Calls at once", "Given up");
        for (Contender each : field.contenders()) {
            Timeline all = rounds.first(each);
            report.row(
                    each.name(),
                    all.phase(1, 2).rate(),
                    ofFullSpeed(all),
                    all.phase(1, 2).meanAtOnce(),
                    all.givenUp());
        }
        report.atLeast("0.95 of the speed with no failure", rounds.of(field.workers(), OutageRows::ofFullSpeed), 0.95);
        report.atLeast(
                "Ahead of Parallel Consumer",
                rounds.ratio(
                        field.workers(),
                        field.bufferingPeer(),
                        all -> all.phase(1, 2).rate()),
                1);
    }

    private static double ofFullSpeed(Timeline all) {
        return all.phase(1, 2).rate() / all.phase(0, 5).rate();
    }

    private record Field(
            Contender stock,
            Contender breaker,
            Contender workers,
            Contender waiting,
            Contender peer,
            Contender bufferingPeer) {

        static Field of(Bench bench, Seat seat, Duration backOff) {
            Service stock = Service.retrying(Service.Mode.STOCK, Map.of(), ATTEMPTS, backOff);
            Map<String, Object> workers = Map.of("kafka.watchdog.workers", WORKERS);
            Map<String, Object> waiting = Map.of("kafka.watchdog.workers", WORKERS, "kafka.watchdog.outage", "1m");
            PeerOptions peer = new PeerOptions(WORKERS, 0, backOff, ATTEMPTS);
            PeerOptions buffering = new PeerOptions(WORKERS, 10_000, backOff, ATTEMPTS);
            return new Field(
                    new Contender("Stock", stock, seat),
                    new Contender("Stock with a circuit breaker", new Breaker(stock), seat),
                    new Contender(
                            "`workers: 32`", Service.retrying(Service.Mode.PROTECT, workers, ATTEMPTS, backOff), seat),
                    new Contender(
                            "`workers: 32`, `outage: 1m`",
                            Service.retrying(Service.Mode.PROTECT, waiting, ATTEMPTS, backOff),
                            seat),
                    new Contender("Parallel Consumer", bench.peer(peer), seat),
                    new Contender("Parallel Consumer, buffer of 10,000", bench.peer(buffering), seat));
        }

        List<Contender> contenders() {
            return List.of(stock, breaker, workers, waiting, peer, bufferingPeer);
        }
    }
}
