package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.actuator;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.reports;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.ChildJvm;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Wait;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.context.event.ApplicationEventMulticaster;

/**
 * Figures for docs/monitoring.md. The name keeps it out of {@code mvn verify}; run it with
 * {@code mvn -q -Dquick -pl autoconfigure test -Dtest=Measurements}.
 */
class Measurements {

    private static final int CONSUMERS = 100;
    private static final int REQUESTS = 200;

    @Test
    void answersWhileAllHang() {
        try (Scenario scenario = new Scenario(CONSUMERS);
                Hang hang = new Hang()) {
            Service service = scenario.service()
                    .web()
                    .property("management.endpoint.health.show-details", "always")
                    .property("spring.kafka.listener.concurrency", CONSUMERS)
                    .consumer("max.poll.interval.ms", 15_000)
                    .consumer("session.timeout.ms", 45_000)
                    .consumer("heartbeat.interval.ms", 3000)
                    .onRecord(record -> hang.here())
                    .start();
            Wait.until(
                    "a partition each",
                    () -> reports(awaitStable(service, CONSUMERS)).stream()
                            .allMatch(report -> report.group().assignment().size() == 1));
            // The web server sets itself up on its first request.
            actuator(service, "info");
            scenario.topic().send(CONSUMERS);
            Wait.until(
                    "all to hang",
                    () -> reports(service).stream().allMatch(it -> it.work().inHand() != null));
            service.network().sever();
            Wait.until(
                    "all to be down", () -> reports(service).stream().allMatch(it -> it.condition() == Condition.DOWN));
            assertThat(reports(service)).hasSize(CONSUMERS);

            time(service, "health");
            time(service, "kafkawatchdog");
        }
    }

    private static void time(Service service, String path) {
        double[] millis = new double[REQUESTS];
        int size = 0;
        for (int i = 0; i < REQUESTS; i++) {
            long start = System.nanoTime();
            String body = actuator(service, path).body();
            millis[i] = (System.nanoTime() - start) / 1e6;
            assertThat(body).contains("past-limit");
            size = body.length();
            Wait.sleep(20);
        }
        double first = millis[0];
        Arrays.sort(millis);
        System.out.printf(
                "/actuator/%s, %d KB: first %.0f ms, median %.1f ms, P99 %.1f ms, max %.1f ms%n",
                path, size / 1024, first, millis[REQUESTS / 2], millis[REQUESTS * 99 / 100 - 1], millis[REQUESTS - 1]);
    }

    /** In a JVM of its own, so that the broker's heap does not count. */
    @Test
    void restarts() {
        Broker broker = Broker.shared();
        List<String> arguments =
                List.of(broker.address(), broker.newTopic("restarts", 1).name());
        try (ChildJvm child = new ChildJvm(Restarter.class, arguments, System.out::println)) {
            Wait.patiently("1,000 restarts")
                    .atMost(Duration.ofMinutes(10))
                    .until(() -> child.lines().stream().anyMatch(line -> line.startsWith("1000 restarts")));
        }
    }

    static final class Restarter {

        public static void main(String[] args) {
            // The test kit would otherwise keep every log line and every event.
            System.setProperty("test.log.watchdog", "WARN");
            Service service =
                    RestartsTest.restartable(new ServiceBuilder("restarts", args[0], args[1], args[1], new Ledger()));
            service.bean(ApplicationEventMulticaster.class)
                    .removeApplicationListeners(
                            it -> it.getClass().getName().startsWith(ServiceBuilder.class.getName()));
            for (int restarts = 100; restarts <= 1000; restarts += 100) {
                RestartsTest.restart(service, 100);
                System.gc();
                System.out.printf(
                        "%d restarts: %d threads, %d meters, %.2f MB of heap%n",
                        restarts,
                        RestartsTest.threads(Thread.currentThread().getThreadGroup())
                                .size(),
                        RestartsTest.meters(service),
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6);
            }
        }
    }
}
