package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.scenario.soak.Trace.Pace;
import io.github.kafkawatchdog.scenario.soak.Trace.Period;
import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Plays a script against a group. Unless the script is calm, there is always a backlog. */
final class Chaos implements AutoCloseable {

    private static final int PARTITIONS = 6;

    /** A broker that is back waits for its old session to end. */
    private static final Map<String, String> QUICK_RESTART = Map.of("broker.session.timeout.ms", "3000");

    final Script script;
    final Scenario scenario;

    private final UnaryOperator<ServiceBuilder> customizer;
    private final SplittableRandom random;
    private final long began = System.nanoTime();
    private final List<String> steps = new ArrayList<>(List.of("0s is " + LocalTime.now() + " in the log"));
    private final List<Member> everyone = new ArrayList<>();
    private final List<Member> running = new ArrayList<>();
    private final List<Period> outages = new ArrayList<>();
    private final Set<RecordId> failed = ConcurrentHashMap.newKeySet();
    private final List<RecordId> givenUp = new CopyOnWriteArrayList<>();
    private volatile long dependencyBackAt;
    private volatile boolean over;

    /** @param customizer changes each member before it starts */
    Chaos(Script script, UnaryOperator<ServiceBuilder> customizer) {
        this.script = script;
        this.customizer = customizer;
        this.random = new SplittableRandom(script.seed());
        this.scenario = new Scenario(
                script.restartsTheBroker() ? Broker.startPrivate(QUICK_RESTART) : Broker.shared(), PARTITIONS);
    }

    Outcome play() {
        send(50);
        topUp();
        while (running.size() < Script.FIRST_MEMBERS) {
            join();
        }
        // A rebalance that is still under way would be a step that the script does not have.
        Wait.until(
                "partitions for each member",
                () -> running.stream()
                        .noneMatch(it ->
                                it.service().container().getAssignedPartitions().isEmpty()));
        scenario.awaitHandled(20);
        for (Script.Step step : script.steps()) {
            topUp();
            long at = now();
            String target = take(step);
            steps.add("%s: %s %s".formatted(new Period(at, now()), step.action(), target));
            Wait.sleep(step.pauseMillis());
        }
        over = true;
        awaitSlowCalls();
        scenario.finish();
        // A member that is still in a long call has yet to finish it, and to learn what it cost.
        running.forEach(Member::leave);
        Trace trace = new Trace(everyone.stream().map(Member::trace).toList(), outages);
        Findings findings = scenario.ledger().findings();
        return new Outcome(
                script,
                steps,
                trace,
                scenario.topic().sent().size(),
                rebalances(),
                alarms(),
                List.copyOf(givenUp),
                findings,
                Judge.of(script, trace));
    }

    long now() {
        return System.nanoTime() - began;
    }

    /** After the last step, records cost nothing and do not fail, so that the backlog drains. */
    boolean isOver() {
        return over;
    }

    /** The slow calls that are still to begin can together outlast one wait. */
    private void awaitSlowCalls() {
        int sent = scenario.topic().sent().size();
        for (int left = slowCallsLeft(); left > 0; left--) {
            int before = left;
            Wait.until(
                    "the next slow call",
                    () -> slowCallsLeft() < before || scenario.ledger().handled() >= sent);
        }
    }

    private int slowCallsLeft() {
        return running.stream().mapToInt(Member::slowCallsLeft).sum();
    }

    /** Each record that the seed picks fails once, whichever member has it. In an outage all fail. */
    boolean failsNow(ConsumerRecord<String, String> record) {
        return !over
                && (now() < dependencyBackAt
                        || (script.fails(Topic.number(record)) && failed.add(RecordId.of(record))));
    }

    /** No record is poison, so each of these is a fault. It is excused, so that it is not counted as lost too. */
    void givenUp(ConsumerRecord<?, ?> record) {
        givenUp.add(RecordId.of(record));
        scenario.ledger().excuse(RecordId.of(record));
    }

    /** Returns the name of what the step befell. */
    private String take(Script.Step step) {
        if (step.action() == Script.Action.RESTART_BROKER) {
            long from = now();
            scenario.broker().restart();
            outages.add(new Period(from, now()));
            return scenario.broker().address();
        } else if (step.action() == Script.Action.OUTAGE) {
            dependencyBackAt = now() + random.nextLong(Script.INTERVAL.toNanos(), 3 * Script.INTERVAL.toNanos());
            return "the dependency, until " + Trace.seconds(dependencyBackAt);
        }
        Member member = step.action() == Script.Action.JOIN ? join() : running.get(step.member());
        long interval = Script.INTERVAL.toMillis();
        switch (step.action()) {
            case LEAVE -> running.remove(step.member()).leave();
            case KILL -> running.remove(step.member()).kill();
            case LONG_CALL -> member.slowTheNextCall(Pace.LONG_CALL, interval * 3 / 2);
            case SLOWDOWN -> member.slowTheNextCall(Pace.SLOWDOWN, random.nextLong(interval * 11 / 10, interval * 4));
            case BURST -> {
                scenario.finish();
                send(script.hasWorkers() ? 400 : 250);
            }
            case PAUSE -> {
                MessageListenerContainer container = member.service().container();
                container.pause();
                send(50);
                Wait.sleep(interval * 9 / 8);
                container.resume();
            }
            case IDLE -> {
                scenario.finish();
                Wait.sleep(interval * 9 / 8);
            }
            case JOIN, RESTART_BROKER, OUTAGE -> {}
        }
        return member.service().name();
    }

    private Member join() {
        Member member = new Member(this, everyone.size(), customizer);
        everyone.add(member);
        running.add(member);
        return member;
    }

    private void topUp() {
        if (!script.isCalm()) {
            int backlog = scenario.topic().sent().size() - scenario.ledger().handled();
            send(Math.max(0, (script.hasWorkers() ? 1500 : 900) - backlog));
        }
    }

    private void send(int count) {
        scenario.topic().sendKeyed(count, script::key);
    }

    private List<WatchdogEvent> alarms() {
        return everyone.stream()
                .flatMap(member -> member.service().events(WatchdogEvent.class).stream())
                .filter(event ->
                        event instanceof Warning || event instanceof Departure left && left.cause() != Cause.GRACEFUL)
                .toList();
    }

    /** Counts the group's generations, so that a rebalance counts once however many members took part. */
    private long rebalances() {
        return everyone.stream()
                .flatMap(member -> member.service().events(Rebalance.class).stream())
                .map(Rebalance::generation)
                .distinct()
                .count();
    }

    @Override
    public void close() {
        over = true;
        scenario.close();
        if (script.restartsTheBroker()) {
            scenario.broker().close();
        }
    }
}
