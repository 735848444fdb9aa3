package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.scenario.soak.Trace.Call;
import io.github.kafkawatchdog.scenario.soak.Trace.Work;
import io.github.kafkawatchdog.testkit.RecordId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Judges a trace for evictions, repeats, overlap, order and the number of calls at once. Order and overlap are judged
 * by partition, and under workers by each key of a partition.
 */
final class Judge {

    enum Check {
        EVICTION,
        REPEAT,
        OVERLAP,
        ORDER,
        CALLS_AT_ONCE
    }

    record Fault(Check check, String detail) {}

    /** The faults, and how much of what was found had an excuse. */
    record Verdict(List<Fault> faults, int evictions, int overlaps, Map<Excuse, Integer> repeats, int callsAtOnce) {}

    private record Handling(String member, Call call, Work work, Excuse excuse) {

        long start() {
            return work.time().from();
        }

        @Override
        public String toString() {
            return "%s by %s, %s (%s%s)"
                    .formatted(work.record(), member, work.time(), call.pace(), call.isRetry() ? ", retry" : "");
        }
    }

    private final List<Fault> faults = new ArrayList<>();
    private final List<Handling> handlings = new ArrayList<>();
    private final Map<Excuse, Integer> repeats = new TreeMap<>();
    private int evictions;
    private int overlaps;
    private int callsAtOnce;

    private Judge() {}

    static Verdict of(Script script, Trace trace) {
        Judge judge = new Judge();
        for (Trace.Member member : trace.members()) {
            judge.read(member, new Excuses(script, member, trace));
            judge.checkCallsAtOnce(member, script.workers());
        }
        judge.handlings.sort(Comparator.comparingLong(Handling::start));
        judge.groupedBy(Work::record).forEach(judge::checkRepeats);
        for (List<Handling> sequence :
                judge.groupedBy(work -> work.record().partition() + (script.hasWorkers() ? " " + work.key() : ""))) {
            judge.checkOverlap(sequence);
            judge.checkOrder(sequence);
        }
        return new Verdict(judge.faults, judge.evictions, judge.overlaps, judge.repeats, judge.callsAtOnce);
    }

    private void read(Trace.Member member, Excuses excuses) {
        for (long eviction : member.evictions()) {
            if (excuses.isProvoked(eviction)) {
                evictions++;
            } else {
                faults.add(new Fault(Check.EVICTION, member.name() + " at " + Trace.seconds(eviction)));
            }
        }
        for (Call call : member.calls()) {
            call.work().forEach(work -> handlings.add(new Handling(member.name(), call, work, excuses.of(call, work))));
        }
    }

    private void checkCallsAtOnce(Trace.Member member, int allowed) {
        PriorityQueue<Long> ends = new PriorityQueue<>();
        int most = 0;
        for (Trace.Period call : member.calls().stream()
                .map(Call::time)
                .sorted(Comparator.comparingLong(Trace.Period::from))
                .toList()) {
            ends.removeIf(end -> end <= call.from());
            ends.add(call.until());
            most = Math.max(most, ends.size());
        }
        callsAtOnce = Math.max(callsAtOnce, most);
        if (most > allowed) {
            faults.add(new Fault(Check.CALLS_AT_ONCE, most + " in " + member.name()));
        }
    }

    /** All handlings of a record but one need an excuse. It may be the later: a long call can outlast its successor. */
    private void checkRepeats(List<Handling> ofOneRecord) {
        List<Handling> unexcused = withoutExcuse(ofOneRecord);
        if (unexcused.size() > 1) {
            faults.add(new Fault(Check.REPEAT, unexcused.toString()));
        }
        ofOneRecord.stream()
                .map(Handling::excuse)
                .filter(excuse -> excuse != Excuse.NONE)
                .limit(ofOneRecord.size() - 1L)
                .forEach(excuse -> repeats.merge(excuse, 1, Integer::sum));
    }

    private void checkOverlap(List<Handling> sequence) {
        List<Handling> running = new ArrayList<>();
        for (Handling next : sequence) {
            running.removeIf(other -> other.work.time().until() <= next.start());
            if (!next.excuse.allowsOverlap() && running.stream().anyMatch(other -> !other.excuse.allowsOverlap())) {
                faults.add(new Fault(Check.OVERLAP, next + " during " + running));
            } else if (!running.isEmpty()) {
                overlaps++;
            }
            running.add(next);
        }
    }

    /** Records are first reached in order. So are they last: a repeat must be followed by those of all later records. */
    private void checkOrder(List<Handling> sequence) {
        checkAscending(sequence);
        checkAscending(withoutExcuse(sequence));
    }

    private void checkAscending(List<Handling> sequence) {
        Set<RecordId> seen = new HashSet<>();
        Handling furthest = null;
        for (Handling next : sequence) {
            if (!seen.add(next.work.record())) {
                continue;
            }
            if (furthest == null
                    || furthest.work.record().offset() < next.work.record().offset()) {
                furthest = next;
            } else {
                faults.add(new Fault(Check.ORDER, next + " after " + furthest));
            }
        }
    }

    private Collection<List<Handling>> groupedBy(Function<Work, Object> group) {
        return handlings.stream()
                .collect(Collectors.groupingBy(it -> group.apply(it.work), LinkedHashMap::new, Collectors.toList()))
                .values();
    }

    private static List<Handling> withoutExcuse(List<Handling> handlings) {
        return handlings.stream().filter(it -> it.excuse == Excuse.NONE).toList();
    }
}
