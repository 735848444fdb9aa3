package io.github.kafkawatchdog.scenario.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.SideBySide;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Groups under random joins, leaves, kills, failures, long calls and broker restarts.
 *
 * <p>The build runs one short seed. {@code -Dsoak.seeds=24} runs that many full ones side by side, starting at a random
 * seed or at {@code -Dsoak.seed}; that alone replays one. {@code -Dsoak.steps} sets their length.
 */
@SideBySide
class ChaosSoakTest {

    /** Six steps that hold every action, with failures and keep-alive. */
    private static final Script SHORT = Script.of(1063, 6);

    private static final Map<Script, Outcome> outcomes = new ConcurrentHashMap<>();

    static Stream<Script> scripts() {
        if (Long.getLong("soak.seeds") == null && Long.getLong("soak.seed") == null) {
            return Stream.of(SHORT);
        }
        long first = Long.getLong("soak.seed", ThreadLocalRandom.current().nextInt(1_000_000));
        return LongStream.range(first, first + Long.getLong("soak.seeds", 1))
                .mapToObj(seed -> Script.of(seed, Integer.getInteger("soak.steps", 12)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("scripts")
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void nothingIsLostOrReorderedAndEveryRepeatHasItsCause(Script script) {
        try (Chaos chaos = new Chaos(script)) {
            System.out.printf("Soak %s, as group %s%n", script, chaos.scenario.group());
            Outcome outcome = chaos.play();
            outcomes.put(script, outcome);
            System.out.printf("Soak %s: %s%n", script, Outcome.summary(List.of(outcome)));

            outcome.findings().assertSafe();
            assertThat(outcome.repeats(Excuse.NONE))
                    .as("repeats without a cause")
                    .isEmpty();
            if (!script.provokesEvictions()) {
                assertThat(outcome.findings().evictions())
                        .as("evictions without a cause")
                        .isEmpty();
            }
        }
    }

    @AfterAll
    static void printTotals() {
        Map<Script.Action, Long> actions = outcomes.keySet().stream()
                .flatMap(script -> script.steps().stream())
                .collect(Collectors.groupingBy(Script.Step::action, TreeMap::new, Collectors.counting()));
        System.out.printf(
                "Soak totals: %d seeds, %s, %s%n", outcomes.size(), actions, Outcome.summary(outcomes.values()));
    }
}
