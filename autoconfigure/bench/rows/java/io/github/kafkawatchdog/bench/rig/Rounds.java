package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Each contender's results, a round at a time, so that ratios come from neighbours in time. */
public record Rounds<R extends Serializable>(Map<Contender, List<R>> results) {

    /** For work that needs the CPU: one at a time, in an order that is shuffled each round. */
    public static <R extends Serializable> Rounds<R> interleaved(
            int rounds, Trial<R> trial, List<Contender> contenders) {
        Rounds<R> all = empty(contenders);
        List<Contender> order = new ArrayList<>(contenders);
        Random random = new Random(1);
        for (int round = 0; round < rounds; round++) {
            Collections.shuffle(order, random);
            order.forEach(contender -> all.results.get(contender).add(contender.run(trial)));
        }
        return all;
    }

    /** For work that sleeps: a round's contenders run together, each started {@code stagger} after the one before. */
    public static <R extends Serializable> Rounds<R> sideBySide(
            int rounds, Duration stagger, IntFunction<Trial<R>> trial, List<Contender> contenders) {
        Rounds<R> all = empty(contenders);
        for (int round = 0; round < rounds; round++) {
            all.add(contenders, oneRound(stagger, trial.apply(round), contenders));
        }
        return all;
    }

    /** For work that sleeps for long: the rounds overlap too, each started {@code stagger} after the one before. */
    public static <R extends Serializable> Rounds<R> overlapping(
            int rounds, Duration stagger, IntFunction<Trial<R>> trial, List<Contender> contenders) {
        Rounds<R> all = empty(contenders);
        together(IntStream.range(0, rounds).boxed().toList(), round -> {
                    Pause.of(stagger.multipliedBy(round));
                    return oneRound(Duration.ZERO, trial.apply(round), contenders);
                })
                .forEach(round -> all.add(contenders, round));
        return all;
    }

    /** One round, side by side. */
    public static <R extends Serializable> Rounds<R> once(Trial<R> trial, List<Contender> contenders) {
        return sideBySide(1, Duration.ZERO, round -> trial, contenders);
    }

    private static <R extends Serializable> List<R> oneRound(
            Duration stagger, Trial<R> trial, List<Contender> contenders) {
        return together(contenders, contender -> {
            Pause.of(stagger.multipliedBy(contenders.indexOf(contender)));
            return contender.run(trial);
        });
    }

    /** Runs the job for each input on a thread of its own, and returns the results in order. */
    public static <T, V> List<V> together(List<T> inputs, Function<T, V> job) {
        List<CompletableFuture<V>> running = inputs.stream()
                .map(input -> CompletableFuture.supplyAsync(() -> job.apply(input), task -> new Thread(task).start()))
                .toList();
        return running.stream().map(CompletableFuture::join).toList();
    }

    /** Closes them together, so that the group does not rebalance after each. */
    public static void closeAll(List<Library.Member> members) {
        together(members, member -> {
            member.close();
            return member;
        });
    }

    private static <R extends Serializable> Rounds<R> empty(List<Contender> contenders) {
        Map<Contender, List<R>> results = new LinkedHashMap<>();
        contenders.forEach(contender -> results.put(contender, new ArrayList<>()));
        return new Rounds<>(results);
    }

    private void add(List<Contender> contenders, List<R> round) {
        for (int i = 0; i < round.size(); i++) {
            results.get(contenders.get(i)).add(round.get(i));
        }
    }

    public R first(Contender contender) {
        return results.get(contender).get(0);
    }

    public Spread of(Contender contender, ToDoubleFunction<R> measure) {
        return new Spread(results.get(contender).stream().mapToDouble(measure).toArray());
    }

    public Spread ratio(Contender contender, Contender base, ToDoubleFunction<R> measure) {
        return each(round -> measure.applyAsDouble(round.get(contender)) / measure.applyAsDouble(round.get(base)));
    }

    public Spread difference(Contender contender, Contender base, ToDoubleFunction<R> measure) {
        return each(round -> measure.applyAsDouble(round.get(contender)) - measure.applyAsDouble(round.get(base)));
    }

    /** One figure for each round, from all of that round's results. */
    public Spread each(ToDoubleFunction<Map<Contender, R>> figure) {
        return new Spread(IntStream.range(0, results.values().iterator().next().size())
                .mapToObj(i -> results.keySet().stream()
                        .collect(Collectors.toMap(
                                Function.identity(), it -> results.get(it).get(i))))
                .mapToDouble(figure)
                .toArray());
    }

    public int sum(Contender contender, ToIntFunction<R> count) {
        return results.get(contender).stream().mapToInt(count).sum();
    }
}
