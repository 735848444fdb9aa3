package io.github.kafkawatchdog.bench.rig;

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
import java.util.stream.IntStream;

/** Each contender's outcomes, a round at a time, so that ratios come from neighbours in time. */
public record Rounds(Map<Contender, List<Outcome>> outcomes) {

    /** For work that needs the CPU: one at a time, in an order that is shuffled each round. */
    public static Rounds interleaved(int rounds, Trial trial, List<Contender> contenders) {
        Map<Contender, List<Outcome>> outcomes = new LinkedHashMap<>();
        contenders.forEach(contender -> outcomes.put(contender, new ArrayList<>()));
        List<Contender> order = new ArrayList<>(contenders);
        Random random = new Random(1);
        for (int round = 0; round < rounds; round++) {
            Collections.shuffle(order, random);
            order.forEach(contender -> outcomes.get(contender).add(contender.run(trial)));
        }
        return new Rounds(outcomes);
    }

    /** For work that sleeps: all at once. */
    public static Rounds sideBySide(int rounds, IntFunction<Trial> trial, List<Contender> contenders) {
        Map<Contender, List<Outcome>> outcomes = new LinkedHashMap<>();
        contenders.forEach(contender -> outcomes.put(contender, new ArrayList<>()));
        for (int round = 0; round < rounds; round++) {
            Trial current = trial.apply(round);
            together(contenders, contender -> outcomes.get(contender).add(contender.run(current)));
        }
        return new Rounds(outcomes);
    }

    /** Runs the job for each input on a thread of its own, and returns the results in order. */
    public static <T, R> List<R> together(List<T> inputs, Function<T, R> job) {
        List<CompletableFuture<R>> running = inputs.stream()
                .map(input -> CompletableFuture.supplyAsync(() -> job.apply(input), task -> new Thread(task).start()))
                .toList();
        return running.stream().map(CompletableFuture::join).toList();
    }

    public Spread of(Contender contender, ToDoubleFunction<Outcome> measure) {
        return new Spread(outcomes.get(contender).stream().mapToDouble(measure).toArray());
    }

    public Spread ratio(Contender contender, Contender base, ToDoubleFunction<Outcome> measure) {
        List<Outcome> above = outcomes.get(contender);
        List<Outcome> below = outcomes.get(base);
        return new Spread(IntStream.range(0, above.size())
                .mapToDouble(i -> measure.applyAsDouble(above.get(i)) / measure.applyAsDouble(below.get(i)))
                .toArray());
    }

    public int evictions(Contender contender) {
        return outcomes.get(contender).stream().mapToInt(Outcome::evictions).sum();
    }
}
