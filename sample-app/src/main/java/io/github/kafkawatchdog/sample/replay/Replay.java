package io.github.kafkawatchdog.sample.replay;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.cluster.OrderTopic.Partition;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Deployments;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.stereotype.Component;

/** Gives each run the same backlog, shows its progress, and ends on a table. */
@Component
public class Replay {

    private static final long LOOK_EVERY_MILLIS = 100;
    private static final long REPORT_EVERY_SECONDS = 3;
    private static final Duration JOIN_TIMEOUT = Duration.ofSeconds(60);

    private final SampleProperties properties;
    private final Deployments deployments;
    private final HealthEndpoint health;

    Replay(SampleProperties properties, Deployments deployments, HealthEndpoint health) {
        this.properties = properties;
        this.deployments = deployments;
        this.health = health;
    }

    public void play(PrintStream out) throws InterruptedException {
        out.printf(
                "%d instances take %d orders. Each order is a %d ms call, and a consumer must poll every %d ms.%n",
                properties.instances(),
                properties.orders(),
                properties.latency().toMillis(),
                properties.interval().toMillis());
        List<Outcome> outcomes = new ArrayList<>();
        for (Run run : Run.values()) {
            outcomes.add(play(run, properties.patience(), out));
        }
        out.printf("%n%s%n", Outcome.HEADER);
        outcomes.forEach(outcome -> out.println(outcome.row()));
        out.printf("%nHealth is /actuator/health, a character a second:  %s%n", HealthStrip.LEGEND);
        out.printf(
                "A kill repeats the calls that were in flight: at most one for each of %d workers.%n",
                StagingWorkers.COUNT);
    }

    Outcome play(Run run, Duration patience, PrintStream out) throws InterruptedException {
        out.printf("%n%s: %s%n", run.label, run.summary);
        Deployment deployment = deployments.open(run.strategy);
        try {
            awaitAssignment(deployment);
            deployment.topic().place(properties.orders());
            return follow(run, deployment, patience, out);
        } finally {
            deployment.close();
        }
    }

    /** Orders placed earlier would all go to whichever instance joined first. */
    private static void awaitAssignment(Deployment deployment) throws InterruptedException {
        long start = System.nanoTime();
        while (!owners(deployment.topic()).containsAll(deployment.instances())) {
            if (since(start).compareTo(JOIN_TIMEOUT) > 0) {
                throw new IllegalStateException(
                        "Not every instance got a partition within %d s. Is the group %s in use?"
                                .formatted(JOIN_TIMEOUT.toSeconds(), OrderTopic.GROUP));
            }
            Thread.sleep(LOOK_EVERY_MILLIS);
        }
    }

    private static Set<String> owners(OrderTopic topic) {
        return topic.partitions().stream().map(Partition::owner).collect(Collectors.toSet());
    }

    private Outcome follow(Run run, Deployment deployment, Duration patience, PrintStream out)
            throws InterruptedException {
        HealthStrip strip = new HealthStrip();
        boolean killDue = run == Run.KILLED;
        long reportAt = REPORT_EVERY_SECONDS;
        long start = System.nanoTime();
        while (true) {
            List<Partition> partitions = deployment.topic().partitions();
            long committed = partitions.stream().mapToLong(Partition::committed).sum();
            boolean finished =
                    committed == properties.orders() && deployment.table().count(State.WAITING) == 0;
            ChargeLog.Count count = deployment.charges().count();
            String status = health.health().getStatus().getCode();
            Duration elapsed = since(start);
            boolean over = finished || elapsed.compareTo(patience) >= 0;
            strip.saw(elapsed, status);
            if (over || elapsed.toSeconds() >= reportAt) {
                reportAt += REPORT_EVERY_SECONDS;
                out.printf(
                        "  %4.1f s  handled %4d  repeated %4d  committed %4d  evictions %d  %s%n",
                        elapsed.toMillis() / 1000.0,
                        count.handled(),
                        count.repeated(),
                        committed,
                        count.evictions(),
                        status);
            }
            if (over) {
                long lost = lost(
                        partitions,
                        deployment.charges(),
                        Set.copyOf(deployment.table().unsettled()));
                return new Outcome(run, count, committed, lost, finished, elapsed, strip.toString());
            }
            if (killDue && count.handled() >= properties.orders() / 2) {
                killDue = false;
                out.printf("  %4.1f s  killing an instance%n", elapsed.toMillis() / 1000.0);
                deployment.kill();
            }
            Thread.sleep(LOOK_EVERY_MILLIS);
        }
    }

    static long lost(List<Partition> partitions, ChargeLog charges, Set<Integer> staged) {
        return partitions.stream()
                .flatMapToInt(Partition::committedOrders)
                .filter(order -> !staged.contains(order) && !charges.hasHandled(order))
                .count();
    }

    private static Duration since(long start) {
        return Duration.ofNanos(System.nanoTime() - start);
    }
}
