package io.github.kafkawatchdog.scenario.soak;

import static io.github.kafkawatchdog.scenario.soak.Script.Action.JOIN;
import static io.github.kafkawatchdog.scenario.soak.Script.Action.KILL;
import static io.github.kafkawatchdog.scenario.soak.Script.Action.LEAVE;
import static io.github.kafkawatchdog.scenario.soak.Script.Action.LONG_CALL;
import static io.github.kafkawatchdog.scenario.soak.Script.Action.OUTAGE;
import static io.github.kafkawatchdog.scenario.soak.Script.Action.RESTART_BROKER;
import static io.github.kafkawatchdog.scenario.soak.Script.Action.SLOWDOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.scenario.soak.Script.Step;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Groups under random joins, leaves, kills, failures, long calls, slowdowns and broker restarts. Nothing may be lost,
 * reordered or committed ahead of its work, and every eviction, repeat and overlap needs its own cause in the script.
 * An odd seed with workers has outages of the dependency too, in which no record may be given up. Every fourth seed is
 * also played calm, with no fault, and must then raise no alarm.
 *
 * <p>The build runs short scripts. {@code -Dsoak.seeds=24} runs that many full ones side by side, starting at a random
 * seed or at {@code -Dsoak.seed}; that alone replays one, or a list. {@code -Dsoak.steps} sets their length, and {@code
 * -Dsoak.workers} gives them all so many workers.
 */
@SideBySide
class ChaosSoakTest {

    private static final List<Script> SHORT = List.of(
            shortScript(
                    Protocol.COOPERATIVE,
                    Style.RECORD,
                    1,
                    new Step(LONG_CALL, 0, 1000),
                    new Step(JOIN, 0, 7000),
                    new Step(LEAVE, 1, 1500),
                    new Step(RESTART_BROKER, 0, 3000),
                    new Step(KILL, 0, 100)),
            shortScript(
                    Protocol.CONSUMER,
                    Style.BATCH,
                    1,
                    new Step(SLOWDOWN, 0, 5000),
                    new Step(JOIN, 0, 3000),
                    new Step(LEAVE, 1, 1000)),
            shortScript(
                    Protocol.EAGER,
                    Style.RECORD,
                    Script.WORKERS,
                    new Step(LONG_CALL, 0, 500),
                    new Step(JOIN, 0, 4000),
                    new Step(LEAVE, 1, 3000),
                    new Step(KILL, 0, 100)),
            shortScript(
                    Protocol.COOPERATIVE,
                    Style.RECORD,
                    Script.WORKERS,
                    new Step(OUTAGE, 0, 1000),
                    new Step(JOIN, 0, 1500),
                    new Step(KILL, 0, 3000),
                    new Step(LEAVE, 1, 3000)),
            // A member stops while a rebalance waits for a dead one, and takes no commit.
            shortScript(
                    Protocol.COOPERATIVE,
                    Style.RECORD,
                    Script.WORKERS,
                    new Step(KILL, 1, 500),
                    new Step(JOIN, 0, 2000),
                    new Step(LEAVE, 0, 1500)));

    private static final Queue<Script> unpassed = new ConcurrentLinkedQueue<>();
    private static final Queue<Outcome> outcomes = new ConcurrentLinkedQueue<>();
    private static long began;

    private static Script shortScript(Protocol protocol, Style style, int workers, Step... steps) {
        return new Script(1, protocol, style, workers, false, false, 0.01, List.of(steps));
    }

    static Stream<Script> scripts() {
        String given = System.getProperty("soak.seed");
        if (Long.getLong("soak.seeds") == null && given == null) {
            return SHORT.stream();
        }
        LongStream firsts = given != null
                ? Stream.of(given.split(",")).mapToLong(Long::parseLong)
                : LongStream.of(ThreadLocalRandom.current().nextInt(1_000_000));
        return firsts.flatMap(first -> LongStream.range(first, first + Long.getLong("soak.seeds", 1)))
                .mapToObj(seed -> Script.of(seed, Integer.getInteger("soak.steps", 12)))
                .map(script -> script.withWorkers(Integer.getInteger("soak.workers", script.workers())))
                .map(script -> script.hasWorkers() && script.seed() % 2 != 0 ? script.withOutages() : script)
                .flatMap(script -> script.seed() % 4 == 0 ? Stream.of(script, script.calm()) : Stream.of(script));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("scripts")
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void nothingIsLostOrReorderedAndEveryEvictionRepeatAndOverlapHasItsCause(Script script) {
        unpassed.add(script);
        try (Chaos chaos = new Chaos(script, UnaryOperator.identity())) {
            System.out.printf("Soak %s, as group %s%n", script, chaos.scenario.group());
            Outcome outcome = chaos.play();
            outcomes.add(outcome);
            System.out.printf("Soak %s: %s%n", script, Outcome.summary(List.of(outcome)));

            assertThat(outcome.failures())
                    .withFailMessage(
                            () -> script + "\n" + String.join("\n", outcome.failures()) + "\n" + outcome.timeline())
                    .isEmpty();
            assertThat(outcome.verdict().callsAtOnce() > 1)
                    .as("calls ran in parallel")
                    .isEqualTo(script.hasWorkers());
        }
        unpassed.remove(script);
    }

    @BeforeAll
    static void startTheClock() {
        began = System.nanoTime();
    }

    @AfterAll
    static void printTotals() {
        System.out.printf(
                "Soak totals of %d scripts, %d with workers and %d calm, in %ds: %s%n  failed: %s%n",
                outcomes.size(),
                outcomes.stream().filter(it -> it.script().hasWorkers()).count(),
                outcomes.stream().filter(it -> it.script().isCalm()).count(),
                Duration.ofNanos(System.nanoTime() - began).toSeconds(),
                Outcome.summary(outcomes),
                unpassed.isEmpty() ? "none" : unpassed);
    }
}
