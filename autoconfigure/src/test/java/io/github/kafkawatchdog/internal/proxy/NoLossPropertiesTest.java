package io.github.kafkawatchdog.internal.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.proxy.ModelledApplication.Setup;
import io.github.kafkawatchdog.internal.proxy.ModelledApplication.Step;
import io.github.kafkawatchdog.internal.proxy.ModelledApplication.Style;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import net.jqwik.api.AfterFailureMode;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;

class NoLossPropertiesTest {

    record Move(Step step, int argument) {}

    @Property(
            seed = "20261226",
            tries = 1500,
            afterFailure = AfterFailureMode.PREVIOUS_SEED,
            shrinking = ShrinkingMode.OFF)
    void whatWasFetchedIsHandledBeforeItIsCommitted(@ForAll("setups") Setup setup, @ForAll("moves") List<Move> moves) {
        run(setup, moves, name -> {});
    }

    @Property(
            seed = "20261227",
            tries = 200,
            afterFailure = AfterFailureMode.PREVIOUS_SEED,
            shrinking = ShrinkingMode.OFF)
    void aFaultAtEveryCallIntoMonitoringChangesNothing(
            @ForAll("setups") Setup setup, @ForAll("moves") List<Move> moves) {
        Set<String> failed = new HashSet<>();
        List<Object> withFaults = run(setup, moves, name -> {
            failed.add(name);
            throw moves.size() % 2 == 0 ? new StackOverflowError(name) : new LinkageError(name);
        });

        assertThat(withFaults).isEqualTo(run(setup, moves, name -> {}));
        assertThat(failed).contains("pollBegins", "aboutToPoll", "pollEnded", "aboutToLeave", "leaving", "left");
    }

    private static List<Object> run(Setup setup, List<Move> moves, java.util.function.Consumer<String> monitoring) {
        ModelledApplication application = new ModelledApplication(setup, Rig.observer(monitoring));
        moves.forEach(move -> application.take(move.step, move.argument));
        application.finish();
        return application.trace;
    }

    @Provide
    Arbitrary<Setup> setups() {
        Arbitrary<Boolean> either = Arbitraries.of(true, false);
        Arbitrary<Boolean> seldom = Arbitraries.frequency(Tuple.of(1, true), Tuple.of(7, false));
        return Combinators.combine(Arbitraries.of(Style.class), either, either, seldom, Arbitraries.longs())
                .as(Setup::new);
    }

    @Provide
    Arbitrary<List<Move>> moves() {
        Arbitrary<Step> steps = Arbitraries.frequencyOf(
                Tuple.of(1, Arbitraries.of(Step.PRODUCE, Step.WORK)), Tuple.of(2, Arbitraries.of(Step.class)));
        return Combinators.combine(steps, Arbitraries.integers().between(0, 65))
                .as(Move::new)
                .list()
                .ofMinSize(20)
                .ofMaxSize(70);
    }
}
