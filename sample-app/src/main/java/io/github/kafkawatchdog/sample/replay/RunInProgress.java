package io.github.kafkawatchdog.sample.replay;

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

    /** Places a backlog of {@code orders}. After it, {@code rate} orders arrive a second until it is cleared. */
    RunInProgress(Run run, Deployment deployment, int orders, int rate) {
        this.run = run;
        this.deployment = deployment;
        this.orders = orders;
        this.rate = rate;
        this.membersSeen = new HashMap<>(deployment.topic().group().members());
        deployment.topic().place(orders);
        this.start = System.nanoTime();
    }

    /** The backlog counts as cleared when it is less than one second of new orders. Then no more arrive. */
    void placeNewOrders() {
        int placed = deployment.topic().placed();
        if (placed - deployment.charges().totals().handled() < rate) {
            rate = 0;
        }
        long due = orders + rate * elapsed().toMillis() / 1000;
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
                audit.lost(),
                audit.group().committed(),
                backlog,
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
