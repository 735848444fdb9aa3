package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Plays a script against a group that always has a backlog. */
final class Chaos implements AutoCloseable {

    static final int FIRST_MEMBERS = 2;

    private static final int PARTITIONS = 6;
    private static final int BACKLOG = 900;

    /** A broker that is back waits for its old session to end. */
    private static final Map<String, String> QUICK_RESTART = Map.of("broker.session.timeout.ms", "3000");

    private record Retry(RecordId record, long at) {}

    final Script script;
    final Scenario scenario;

    private final boolean ownBroker;
    private final List<Member> everyone = new ArrayList<>();
    private final List<Member> running = new ArrayList<>();
    private final Set<RecordId> failed = ConcurrentHashMap.newKeySet();
    private final List<Retry> retried = new CopyOnWriteArrayList<>();
    private final Set<RecordId> revokedInRetry = ConcurrentHashMap.newKeySet();
    private final AtomicInteger staleRetries = new AtomicInteger();
    private volatile boolean over;

    Chaos(Script script) {
        this.script = script;
        this.ownBroker = script.count(Script.Action.RESTART_BROKER) > 0;
        this.scenario = new Scenario(ownBroker ? Broker.startPrivate(QUICK_RESTART) : Broker.shared(), PARTITIONS);
    }

    Outcome play() {
        topUp();
        while (running.size() < FIRST_MEMBERS) {
            join();
        }
        scenario.awaitHandled(20);
        for (Script.Step step : script.steps()) {
            topUp();
            take(step);
            Wait.sleep(step.pauseMillis());
        }
        over = true;
        Findings findings = scenario.finish();
        // A member that is still in a long call has yet to learn that it was evicted.
        running.forEach(Member::leave);
        return new Outcome(findings, scenario.topic().sent().size(), rebalances(), repeats(), staleRetries.get());
    }

    boolean isOver() {
        return over;
    }

    /** The seed picks the records that fail, and each fails once, whichever member has it. */
    boolean failsNow(ConsumerRecord<String, String> record) {
        double draw = new SplittableRandom(script.seed() ^ Topic.number(record)).nextDouble();
        return !over && draw < script.failures() && failed.add(RecordId.of(record));
    }

    void retrying(List<RecordId> records) {
        records.forEach(record -> retried.add(new Retry(record, System.nanoTime())));
    }

    void revokedInRetry(RecordId record) {
        revokedInRetry.add(record);
    }

    void retriedAfterALoss() {
        staleRetries.incrementAndGet();
    }

    private void take(Script.Step step) {
        switch (step.action()) {
            case JOIN -> join();
            case LEAVE -> running.remove(step.member()).leave();
            case KILL -> running.remove(step.member()).kill();
            case LONG_CALL -> running.get(step.member()).makeALongCall();
            case RESTART_BROKER -> scenario.broker().restart();
        }
    }

    private void join() {
        Member member = new Member(this, everyone.size());
        everyone.add(member);
        running.add(member);
    }

    private void topUp() {
        int backlog = scenario.topic().sent().size() - scenario.ledger().handled();
        scenario.topic().send(Math.max(0, BACKLOG - backlog));
    }

    /** Counts the group's generations, so that a rebalance counts once however many members took part. */
    private long rebalances() {
        return everyone.stream()
                .flatMap(member -> member.service().events(Rebalance.class).stream())
                .map(Rebalance::generation)
                .distinct()
                .count();
    }

    private List<Outcome.Repeat> repeats() {
        Map<RecordId, Handling> latest = new HashMap<>();
        List<Outcome.Repeat> repeats = new ArrayList<>();
        for (Handling again : scenario.ledger().handlings()) {
            Handling before = latest.put(again.record(), again);
            if (before != null) {
                repeats.add(new Outcome.Repeat(
                        before, again, isRetry(before, again) ? Excuse.RETRIED : excuse(before, again)));
            }
        }
        return repeats;
    }

    private boolean isRetry(Handling before, Handling again) {
        return retried.stream()
                .anyMatch(it -> it.record.equals(again.record()) && before.end() <= it.at && it.at <= again.start());
    }

    /** The later handling is the stale one when an evicted member's call outlasts the new owner's. */
    private Excuse excuse(Handling before, Handling again) {
        if (revokedInRetry.contains(again.record())) {
            return Excuse.REVOKED_IN_RETRY;
        }
        Excuse first = excuseFor(before);
        boolean stale = !again.member().equals(before.member()) && excuseFor(again) == Excuse.LOST;
        return first == Excuse.NONE && stale ? Excuse.LOST : first;
    }

    private Excuse excuseFor(Handling handling) {
        return everyone.stream()
                .filter(member -> handling.isBy(member.service().name()))
                .findFirst()
                .orElseThrow()
                .tenures()
                .excuseFor(handling);
    }

    @Override
    public void close() {
        over = true;
        scenario.close();
        if (ownBroker) {
            scenario.broker().close();
        }
    }
}
