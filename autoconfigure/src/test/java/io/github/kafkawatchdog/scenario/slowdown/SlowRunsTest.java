package io.github.kafkawatchdog.scenario.slowdown;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs of slow records among quick ones. With keep-alive off they can cost evictions, but the load always ends. */
@SideBySide
class SlowRunsTest {

    private static final int PARTITIONS = 4;
    private static final int RECORDS = 2400;

    /** Slow records from {@code from} up to {@code to}. */
    record SlowRun(int partition, long from, long to, long cost) {}

    static Stream<Arguments> seeds() {
        long first = Long.getLong("slow-runs.seed", 1);
        return LongStream.range(first, first + Integer.getInteger("slow-runs.seeds", 1))
                .boxed()
                .flatMap(seed -> Stream.of(Arguments.of(seed, true), Arguments.of(seed, false)));
    }

    /** Small fetches mix the partitions, so quick records of the others come between an eviction and the slow ones. */
    @ParameterizedTest(name = "keep-alive: {0}, in transactions: {1}")
    @CsvSource({"true, false", "false, false", "false, true"})
    void quickRecordsOfOtherPartitionsDoNotUseUpTheCaution(boolean keepAlive, boolean transactions) {
        try (Scenario scenario = new Scenario(PARTITIONS)) {
            send(scenario);
            // An evicted member's transaction is rolled back, so there the slow records do come again.
            service(scenario, keepAlive)
                    .property("spring.kafka.producer.transaction-id-prefix", transactions ? scenario.group() : null)
                    .onBatch(records -> work(scenario, records, List.of(new SlowRun(0, 300, 314, 400))))
                    .start();

            Findings findings = scenario.finish();
            findings.assertSafe();
            assertThat(findings.evictions()).hasSize(keepAlive ? 0 : 1);
        }
    }

    @ParameterizedTest(name = "seed {0}, keep-alive: {1}")
    @MethodSource("seeds")
    void neverMoreEvictionsThanStock(long seed, boolean keepAlive) {
        Random random = new Random(seed);
        List<SlowRun> runs = Stream.generate(() -> {
                    long from = random.nextInt(100, RECORDS / PARTITIONS - 50);
                    return new SlowRun(
                            random.nextInt(PARTITIONS), from, from + random.nextInt(5, 30), random.nextInt(100, 400));
                })
                .limit(3)
                .toList();
        try (Scenario watched = new Scenario(PARTITIONS);
                Scenario stock = new Scenario(PARTITIONS)) {
            send(watched);
            send(stock);
            service(watched, keepAlive)
                    .onBatch(records -> work(watched, records, runs))
                    .start();
            service(stock, keepAlive)
                    .stock()
                    .onBatch(records -> work(stock, records, runs))
                    .start();

            Findings findings = watched.finish();
            findings.assertSafe();
            assertThat(findings.repeated()).isEmpty();
            int evictions = findings.evictions().size();
            // Stock may never end.
            Wait.until(
                    "stock to end, or to be evicted as often",
                    () -> stock.ledger().evictions() >= evictions
                            || stock.committed().equals(stock.topic().endOffsets()));
            assertThat(evictions)
                    .as("%s", runs)
                    .isLessThanOrEqualTo(keepAlive ? 0 : stock.ledger().evictions());
        }
    }

    /** In small batches, since a fetch returns at least one whole batch. */
    private static void send(Scenario scenario) {
        for (int sent = 0; sent < RECORDS; sent += 200) {
            scenario.topic().send(200);
        }
    }

    private static ServiceBuilder service(Scenario scenario, boolean keepAlive) {
        return scenario.service()
                .consumer("max.partition.fetch.bytes", 2000)
                .watchdog("keep-alive", keepAlive ? null : "off");
    }

    private static void work(Scenario scenario, List<ConsumerRecord<String, String>> records, List<SlowRun> runs) {
        for (ConsumerRecord<String, String> record : records) {
            scenario.handle(
                    record,
                    runs.stream()
                            .filter(run -> run.partition == record.partition()
                                    && run.from <= record.offset()
                                    && record.offset() < run.to)
                            .mapToLong(SlowRun::cost)
                            .max()
                            .orElse(0));
        }
    }
}
