package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Spread;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Workers against Parallel Consumer, on one topic and as many threads.
 *
 * @param peers Parallel Consumer under each of the settings that are still to choose from
 */
record Match(String name, Contender workers, List<Contender> peers) {

    /** Its default, a buffer for some seconds of work, and one that holds most topics whole, filled by large polls. */
    static Match of(Bench bench, String name, Service service, Seat seat, int threads, Duration retryDelay) {
        return new Match(
                name,
                new Contender(name, service, seat),
                List.of(
                        new Contender("Default", bench.peer(new PeerOptions(threads, 0, retryDelay)), seat),
                        new Contender("10,000", bench.peer(new PeerOptions(threads, 10_000, retryDelay)), seat),
                        new Contender(
                                "100,000",
                                bench.peer(new PeerOptions(threads, 100_000, retryDelay)),
                                seat.perPoll(5000))));
    }

    static Match of(Bench bench, String name, Seat seat, int threads) {
        return of(bench, name, bench.workers(threads), seat, threads, Duration.ZERO);
    }

    static List<Contender> contenders(List<Match> matches) {
        return matches.stream().flatMap(match -> match.contenders().stream()).toList();
    }

    /** Compiles the code of both sides, on a topic of records that cost nothing. */
    void warmUp(Bench bench) {
        Source free = bench.cluster().fill(Load.of(3, 50_000));
        List<Contender> both = Stream.of(workers, peers.get(1))
                .map(each ->
                        new Contender(each.name(), each.runner(), each.seat().at(free)))
                .toList();
        Rounds.once(new Drain(Duration.ofSeconds(5)), both);
    }

    List<Contender> contenders() {
        return Stream.concat(Stream.of(workers), peers.stream()).toList();
    }

    /** Keeps only the settings under which Parallel Consumer was quickest in these rounds. */
    Match withBestPeer(Rounds<Drain.Result> rounds) {
        Contender best = peers.stream()
                .max(Comparator.comparingDouble(
                        peer -> rounds.of(peer, Drain.Result::rate).median()))
                .orElseThrow();
        return new Match(name, workers, List.of(best));
    }

    Contender peer() {
        return peers.get(0);
    }

    Spread ofPeer(Rounds<Drain.Result> rounds) {
        return rounds.ratio(workers, peer(), Drain.Result::rate);
    }

    static void table(Report report, String base) {
        report.table(
                "",
                "Workers, records a second",
                "Of " + base,
                "Parallel Consumer, records a second",
                "Its best buffer",
                "Workers / Parallel Consumer");
    }

    static void steadyTable(Report report) {
        report.table("Without the first and last fifth", "Workers, of workers over cost", "Parallel Consumer");
    }

    void steadyRow(Report report, Rounds<Drain.Result> rounds, double ideal) {
        report.row(
                name,
                rounds.of(workers, it -> it.steadyRate() / ideal),
                rounds.of(peer(), it -> it.steadyRate() / ideal));
    }

    void row(Report report, Rounds<Drain.Result> rounds, Spread ofBase) {
        report.row(
                name,
                rounds.of(workers, Drain.Result::rate).median(),
                ofBase,
                rounds.of(peer(), Drain.Result::rate).median(),
                peer().name(),
                ofPeer(rounds));
    }
}
