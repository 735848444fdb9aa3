package io.github.kafkawatchdog.sample.replay;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.cluster.GroupSnapshot;
import io.github.kafkawatchdog.sample.deployment.Audit;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Places one run's orders and measures its progress. */
final class RunInProgress {

    private final Run run;
    private final Deployment deployment;
    private final int orders;
    private final HealthStrip strip = new HealthStrip();

    /** The client id of every member that the broker has listed, by member id. */
    private final Map<String, String> membersSeen;

    private final long start;
    private int rate;

    /** Places the run's backlog, if it has one. */
    RunInProgress(Run run, Deployment deployment, SampleProperties properties) {
        this.run = run;
        this.deployment = deployment;
        this.orders = run.hasOutage() ? 0 : properties.orders();
        this.rate = run.hasOutage() || run.isSlow() ? properties.rate() : 0;
        this.membersSeen = new HashMap<>(deployment.topic().group().members());
        deployment.topic().place(orders);
        this.start = System.nanoTime();
    }

    /** Places the orders that are due, and starts or ends the outage. */
    void advance() {
        Duration elapsed = elapsed();
        deployment.downstream().away(run.hasOutage() && Outage.isOn(elapsed));
        int placed = deployment.topic().placed();
        // A backlog counts as cleared when it is less than one second of new orders.
        boolean enough = run.hasOutage()
                ? elapsed.compareTo(Outage.LAST_ORDER) >= 0
                : placed - deployment.charges().totals().handled() < rate;
        if (enough) {
            rate = 0;
        }
        long due = orders + rate * elapsed.toMillis() / 1000;
        if (due > placed) {
            deployment.topic().place((int) (due - placed));
        }
    }

    Outcome measure(String health) {
        Audit audit = deployment.audit();
        long backlog = audit.group().lag() + deployment.table().count(State.WAITING);
        ChargeLog.Totals totals = deployment.charges().totals();
        Duration elapsed = elapsed();
        strip.add(elapsed, health);
        return new Outcome(
                run,
                evictions(audit.group()),
                totals.handled(),
                totals.repeated(),
                deployment.deadLetters().count(),
                audit.lost(),
                audit.group().committed(),
                backlog,
                backlog == 0 && rate == 0,
                elapsed,
                strip.toString());
    }

    /** Members that the broker has dropped while their instance runs. The client itself tells only at its next poll. */
    private long evictions(GroupSnapshot group) {
        membersSeen.putAll(group.members());
        List<String> running = deployment.instances();
        return membersSeen.entrySet().stream()
                .filter(member ->
                        running.contains(member.getValue()) && !group.members().containsKey(member.getKey()))
                .count();
    }

    private Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - start);
    }
}
