package io.github.kafkawatchdog.sample.staging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.kafkawatchdog.sample.SampleTest;
import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Deployments;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.h2.tools.Server;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;

/** Kills a real process at the worst moment: with orders staged but not committed, and calls made but not settled. */
@SampleTest
class KilledInstanceTest {

    private static final int ORDERS = 300;

    @Autowired
    Deployments deployments;

    @Autowired
    KafkaConnectionDetails kafka;

    @Autowired
    JdbcConnectionDetails jdbc;

    @TempDir
    Path directory;

    private Server database;
    private Deployment survivors;
    private Process killed;

    @BeforeEach
    void start() throws Exception {
        database = Server.createTcpServer("-tcpPort", "0").start();
        survivors = deployments.open(Strategy.STAGED);
        killed = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-classpath",
                        System.getProperty("java.class.path"),
                        InstanceToKill.class.getName(),
                        "--topic=" + survivors.topic().name(),
                        "--bootstrap-servers=" + kafka.getBootstrapServers().get(0),
                        "--spring.main.web-application-type=none",
                        "--spring.main.lazy-initialization=true",
                        "--spring.datasource.username=" + jdbc.getUsername(),
                        "--spring.datasource.url="
                                + jdbc.getJdbcUrl().replace("mem:", "tcp://127.0.0.1:" + database.getPort() + "/mem:"),
                        "--spring.kafka.consumer.properties.session.timeout.ms=2500",
                        // The listener never acknowledges, so it is always between its insert and its commit.
                        "--spring.kafka.listener.ack-mode=manual")
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("killed.log").toFile())
                .start();
    }

    @AfterEach
    void stop() throws InterruptedException {
        killed.destroyForcibly().waitFor();
        survivors.close();
        database.stop();
    }

    @Test
    void nothingIsLostAndEachOrderIsSettledOnce() throws Exception {
        StagingTable table = survivors.table();
        Duration latency = survivors.downstream().latency();
        until(() -> survivors.topic().group().partitions().stream().anyMatch(KilledInstanceTest::isOwnedByKilled));
        // Slow survivors leave the other process its share of the table.
        survivors.downstream().latency(Duration.ofMillis(400));
        survivors.topic().place(ORDERS);
        until(() -> callsOfKilled().size() == InstanceToKill.ANSWERED_CALLS + StagingWorkers.COUNT);
        until(() -> table.count(State.SETTLED) + table.count(State.WAITING) == ORDERS);
        assertThat(table.count(State.WAITING)).isGreaterThan(StagingWorkers.COUNT);
        assertThat(survivors.topic().group().partitions())
                .filteredOn(KilledInstanceTest::isOwnedByKilled)
                .isNotEmpty()
                .allMatch(partition -> partition.committed() == 0);

        killed.destroyForcibly().waitFor();
        survivors.downstream().latency(latency);
        until(() -> survivors.topic().group().partitions().stream().allMatch(partition -> partition.lag() == 0));
        until(() -> table.count(State.WAITING) == 0);

        ChargeLog charges = survivors.charges();
        List<Integer> callsOfKilled = callsOfKilled();
        assertThat(table.count(State.SETTLED)).isEqualTo(ORDERS);
        assertThat(IntStream.range(0, ORDERS)).allMatch(id -> charges.hasHandled(id) || callsOfKilled.contains(id));
        assertThat(charges.totals().repeated()).isZero();
        assertThat(callsOfKilled)
                .doesNotHaveDuplicates()
                .filteredOn(charges::hasHandled)
                .as("only the unanswered calls are made again")
                .hasSize(StagingWorkers.COUNT);
    }

    private static boolean isOwnedByKilled(Partition partition) {
        return InstanceToKill.NAME.equals(partition.owner());
    }

    private List<Integer> callsOfKilled() throws IOException {
        return Files.readAllLines(directory.resolve("killed.log")).stream()
                .filter(line -> line.startsWith(InstanceToKill.CALL))
                .map(line -> Integer.valueOf(line.substring(InstanceToKill.CALL.length())))
                .toList();
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofSeconds(60)).until(condition);
    }
}
