package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.scenario.soak.Trace.Call;
import io.github.kafkawatchdog.scenario.soak.Trace.Commit;
import io.github.kafkawatchdog.scenario.soak.Trace.End;
import io.github.kafkawatchdog.scenario.soak.Trace.Ownership;
import io.github.kafkawatchdog.scenario.soak.Trace.Pace;
import io.github.kafkawatchdog.scenario.soak.Trace.Period;
import io.github.kafkawatchdog.scenario.soak.Trace.Work;
import io.github.kafkawatchdog.testkit.RecordId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Writes a member's trace by hand, on one partition and in seconds, for {@link JudgeTest}. */
final class MemberTrace {

    private static final TopicPartition PARTITION = new TopicPartition("orders", 0);

    private final Trace.Member member;
    private String key = "key";

    MemberTrace(String name) {
        member = new Trace.Member(
                name, new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    }

    static Period period(double from, double until) {
        return new Period(nanos(from), nanos(until));
    }

    Trace.Member trace() {
        return member;
    }

    MemberTrace owns(double from, double until, End end) {
        member.ownerships().add(new Ownership(PARTITION, period(from, until), end));
        if (end == End.LOST) {
            member.evictions().add(nanos(until));
        }
        return this;
    }

    /** Sets the key of the records that follow. */
    MemberTrace key(String key) {
        this.key = key;
        return this;
    }

    MemberTrace handles(long offset, double from, double until) {
        return handles(offset, from, until, Pace.USUAL);
    }

    MemberTrace handles(long offset, double from, double until, Pace pace) {
        return call(offset, period(from, until), pace, nanos(from), false);
    }

    MemberTrace handlesInAFailedBatch(long offset, double from, double until) {
        return call(offset, period(from, until), Pace.USUAL, nanos(from), true);
    }

    /** The error handler passes the last call's failed batch again. */
    MemberTrace retries(double from, double until) {
        Call last = member.calls().get(member.calls().size() - 1);

        return call(last.work().get(0).record().offset(), period(from, until), Pace.USUAL, last.handedOut(), false);
    }

    MemberTrace fetches(double at) {
        member.fetches().add(nanos(at));
        return this;
    }

    MemberTrace commits(long offset, double at) {
        return commit(offset, at, true);
    }

    MemberTrace failsToCommit(long offset, double at) {
        return commit(offset, at, false);
    }

    private MemberTrace commit(long offset, double at, boolean accepted) {
        member.commits().add(new Commit(nanos(at), member.commits().size(), Map.of(PARTITION, offset), accepted));
        return this;
    }

    private MemberTrace call(long offset, Period time, Pace pace, long handedOut, boolean failed) {
        Work work = new Work(new RecordId(PARTITION, offset), key, time);
        member.calls().add(new Call(time, pace, handedOut, failed, List.of(work)));
        return this;
    }

    private static long nanos(double seconds) {
        return Math.round(seconds * 1e9);
    }
}
