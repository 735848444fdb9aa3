package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.proxy.ModelledConsumer.Commit;
import io.github.kafkawatchdog.internal.proxy.ModelledConsumer.Step;
import java.util.List;
import net.jqwik.api.AfterFailureMode;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;

class ConsumerProxyPropertiesTest {

    record Move(Step step, int argument) {}

    @Property(seed = "20260101", tries = 1000, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    void positionsAndCommitsAgreeWithTheModel(
            @ForAll long seed,
            @ForAll boolean batchListener,
            @ForAll Commit commit,
            @ForAll("moves") List<Move> moves) {
        try (ModelledConsumer consumer = new ModelledConsumer(seed, batchListener, commit)) {
            moves.forEach(move -> consumer.take(move.step, move.argument));
            consumer.closeConsumer();
        }
    }

    @Property(seed = "20260102", tries = 60, afterFailure = AfterFailureMode.PREVIOUS_SEED)
    void noPartitionStarvesAfterwards(
            @ForAll long seed,
            @ForAll boolean batchListener,
            @ForAll Commit commit,
            @ForAll("moves") List<Move> moves) {
        try (ModelledConsumer consumer = new ModelledConsumer(seed, batchListener, commit)) {
            moves.forEach(move -> consumer.take(move.step, move.argument));
            consumer.drainUnpaused();
        }
    }

    @Provide
    Arbitrary<List<Move>> moves() {
        Arbitrary<Step> steps = Arbitraries.frequencyOf(
                Tuple.of(2, Arbitraries.just(Step.POLL)),
                Tuple.of(2, Arbitraries.of(Step.WORK, Step.WORK_SLOWLY)),
                Tuple.of(4, Arbitraries.of(Step.class)));
        return Combinators.combine(steps, Arbitraries.integers().between(0, 65))
                .as(Move::new)
                .list()
                .ofMinSize(30)
                .ofMaxSize(120);
    }
}
