package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.scenario.soak.Judge.Check;
import io.github.kafkawatchdog.scenario.soak.Judge.Fault;
import io.github.kafkawatchdog.scenario.soak.Script.Action;
import io.github.kafkawatchdog.scenario.soak.Trace.Pace;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.RecordId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What came of one script.
 *
 * @param steps when each step was taken, and whom it befell
 * @param alarms the warnings, and the departures that were not graceful
 * @param givenUp the records that reached the recoverer
 * @param findings the test kit's, for loss and for commits ahead of the work
 */
record Outcome(
        Script script,
        List<String> steps,
        Trace trace,
        int records,
        long rebalances,
        List<WatchdogEvent> alarms,
        List<RecordId> givenUp,
        Findings findings,
        Judge.Verdict verdict) {

    private static final int SHOWN = 3;

    /** One line for each check that failed, with its first few faults. */
    List<String> failures() {
        List<String> failures = new ArrayList<>();
        add(failures, "LOST", findings.lost());
        add(failures, "COMMITTED_AHEAD", findings.committedAhead());
        add(failures, "GIVEN_UP", givenUp);
        add(failures, "FALSE_ALARM", falseAlarms());
        for (Check check : Check.values()) {
            add(failures, check.name(), faults(check));
        }
        return failures;
    }

    List<WatchdogEvent> falseAlarms() {
        return script.isCalm() ? alarms : List.of();
    }

    List<String> faults(Check check) {
        return verdict.faults().stream()
                .filter(fault -> fault.check() == check)
                .map(Fault::detail)
                .toList();
    }

    /** The steps, and each member's unusual calls, ownerships and failed commits: what it takes to find a cause. */
    String timeline() {
        List<String> lines = new ArrayList<>(steps);
        for (Trace.Member member : trace.members()) {
            lines.add(member.name());
            member.calls().stream()
                    .filter(call -> call.pace() != Pace.USUAL)
                    .forEach(call -> lines.add("  %s: %s".formatted(call.time(), call.pace())));
            member.ownerships().stream()
                    .map(it -> Map.entry(
                            "  %s: %s".formatted(it.time(), it.end()),
                            it.partition().partition()))
                    .collect(Collectors.groupingBy(
                            Map.Entry::getKey,
                            LinkedHashMap::new,
                            Collectors.mapping(Map.Entry::getValue, Collectors.toList())))
                    .forEach((time, partitions) -> lines.add(time + " " + partitions));
            lines.add("  failed commits at "
                    + member.commits().stream()
                            .filter(commit ->
                                    !commit.accepted() && !commit.offsets().isEmpty())
                            .map(commit -> "%.1fs".formatted(commit.sent() / 1e9))
                            .distinct()
                            .toList());
        }
        return String.join("\n", lines);
    }

    static String summary(Collection<Outcome> all) {
        Map<Excuse, Integer> repeats = new TreeMap<>();
        all.forEach(it -> it.verdict.repeats().forEach((excuse, count) -> repeats.merge(excuse, count, Integer::sum)));
        return """
                %d records, %d rebalances, %d kills, %d broker restarts, %d outages, %d long calls, %d slowdowns
                  excused: %d evictions, %d overlaps, repeats %s
                  faults: %d lost, %d committed ahead, %d given up, %d false alarms, others %s""".formatted(
                        sum(all, Outcome::records),
                        sum(all, Outcome::rebalances),
                        sum(all, it -> it.script.count(Action.KILL)),
                        sum(all, it -> it.script.count(Action.RESTART_BROKER)),
                        sum(all, it -> it.script.count(Action.OUTAGE)),
                        sum(all, it -> it.count(Pace.LONG_CALL)),
                        sum(all, it -> it.count(Pace.SLOWDOWN)),
                        sum(all, it -> it.verdict.evictions()),
                        sum(all, it -> it.verdict.overlaps()),
                        repeats,
                        sum(all, it -> it.findings.lost().size()),
                        sum(all, it -> it.findings.committedAhead().size()),
                        sum(all, it -> it.givenUp.size()),
                        sum(all, it -> it.falseAlarms().size()),
                        Stream.of(Check.values())
                                .map(check -> check + "="
                                        + sum(all, it -> it.faults(check).size()))
                                .toList());
    }

    long count(Pace pace) {
        return trace.members().stream()
                .flatMap(member -> member.calls().stream())
                .filter(call -> call.pace() == pace)
                .count();
    }

    private static void add(List<String> failures, String check, List<?> found) {
        if (!found.isEmpty()) {
            failures.add("%s, %d in all: %s"
                    .formatted(check, found.size(), found.stream().limit(SHOWN).toList()));
        }
    }

    private static long sum(Collection<Outcome> outcomes, ToLongFunction<Outcome> figure) {
        return outcomes.stream().mapToLong(figure).sum();
    }
}
