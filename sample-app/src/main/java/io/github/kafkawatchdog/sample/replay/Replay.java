package io.github.kafkawatchdog.sample.replay;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Deployments;
import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.stereotype.Component;

/** Plays each run, prints its progress, and ends with a table of the outcomes. */
@Component
public class Replay {

    private static final long MEASURE_EVERY_MILLIS = 100;
    private static final long PRINT_EVERY_SECONDS = 3;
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
        out.printf("+ kill: the killed instance's calls in progress are repeated, at most %d.%n", StagingWorkers.COUNT);
        out.printf(
                "+ slow: a call takes %d ms, and %d more orders arrive each second until the backlog is cleared.%n",
                properties.slowLatency().toMillis(), properties.rate());
        out.printf(
                "+ outage: %d orders arrive each second, and every call fails for %d s. An order gets %d attempts.%n",
                properties.rate(), Outage.LENGTH.toSeconds(), Deployment.ATTEMPTS);
    }

    Outcome play(Run run, Duration patience, PrintStream out) throws InterruptedException {
        out.printf("%n%s: %s%n", run.label, run.summary);
        Deployment deployment = deployments.open(run.strategy);
        try {
            if (run.isSlow()) {
                deployment.downstream().latency(properties.slowLatency());
            }
            awaitAssignment(deployment);
            return follow(run, deployment, patience, out);
        } finally {
            deployment.close();
        }
    }

    /** Orders placed earlier would all go to whichever instance joined first. */
    private static void awaitAssignment(Deployment deployment) throws InterruptedException {
        long start = System.nanoTime();
        while (!owners(deployment.topic()).containsAll(deployment.instances())) {
            if (System.nanoTime() - start > JOIN_TIMEOUT.toNanos()) {
                throw new IllegalStateException(
                        "Not every instance got a partition within %d s. Is the group %s in use?"
                                .formatted(JOIN_TIMEOUT.toSeconds(), OrderTopic.GROUP));
            }
            Thread.sleep(MEASURE_EVERY_MILLIS);
        }
    }

    private static Set<String> owners(OrderTopic topic) {
        return topic.group().partitions().stream().map(Partition::owner).collect(Collectors.toSet());
    }

    private Outcome follow(Run run, Deployment deployment, Duration patience, PrintStream out)
            throws InterruptedException {
        RunInProgress progress = new RunInProgress(run, deployment, properties);
        boolean killDue = run == Run.STAGED_KILL;
        long printAt = PRINT_EVERY_SECONDS;
        while (true) {
            progress.advance();
            String status = health.health().getStatus().getCode();
            Outcome outcome = progress.measure(status);
            boolean over = outcome.finished() || outcome.elapsed().compareTo(patience) >= 0;
            if (over || outcome.elapsed().toSeconds() >= printAt) {
                printAt += PRINT_EVERY_SECONDS;
                out.printf(
                        "%s  %s%s%n",
                        outcome.progress(), status, deployment.downstream().isAway() ? "  (downstream away)" : "");
            }
            if (over) {
                return outcome;
            }
            if (killDue && outcome.handled() >= properties.orders() / 2) {
                killDue = false;
                out.printf("%8s  killing an instance%n", outcome.seconds());
                deployment.kill();
            }
            Thread.sleep(MEASURE_EVERY_MILLIS);
        }
    }
}
