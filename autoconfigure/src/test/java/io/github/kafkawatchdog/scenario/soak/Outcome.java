package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * What came of one script.
 *
 * @param staleRetries records that the container retried after their commit failed over an eviction; not among the repeats
 */
record Outcome(Findings findings, int records, long rebalances, List<Repeat> repeats, int staleRetries) {

    record Repeat(Handling before, Handling again, Excuse excuse) {

        @Override
        public String toString() {
            return "%s by %s, and %d ms later by %s"
                    .formatted(
                            again.record(),
                            before.member(),
                            TimeUnit.NANOSECONDS.toMillis(again.end() - before.end()),
                            again.member());
        }
    }

    List<Repeat> repeats(Excuse excuse) {
        return repeats.stream().filter(repeat -> repeat.excuse() == excuse).toList();
    }

    static String summary(Collection<Outcome> outcomes) {
        Map<Excuse, Long> repeats = outcomes.stream()
                .flatMap(outcome -> outcome.repeats.stream())
                .collect(Collectors.groupingBy(Repeat::excuse, TreeMap::new, Collectors.counting()));
        return "%d records, %d rebalances, %d evictions, %d lost, %d reordered, %d committed ahead, repeats by excuse %s, %d retried after an eviction"
                .formatted(
                        sum(outcomes, Outcome::records),
                        sum(outcomes, Outcome::rebalances),
                        sum(outcomes, it -> it.findings.evictions().size()),
                        sum(outcomes, it -> it.findings.lost().size()),
                        sum(outcomes, it -> it.findings.reordered().size()),
                        sum(outcomes, it -> it.findings.committedAhead().size()),
                        repeats,
                        sum(outcomes, Outcome::staleRetries));
    }

    private static long sum(Collection<Outcome> outcomes, ToLongFunction<Outcome> figure) {
        return outcomes.stream().mapToLong(figure).sum();
    }
}
