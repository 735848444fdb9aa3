package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How many calls run at once, and which wait for each other. */
@SideBySide
class ParallelWorkTest {

    @ParameterizedTest
    @CsvSource({"3,key,3000,32", "1,key,1500,32", "3,partition,300,3"})
    void keysRunSideBySideAndEachInOrder(int partitions, String order, int records, int atOnce) {
        try (KeyedWork work = new KeyedWork(new Scenario(partitions))) {
            work.send(records);
            if (order.equals("partition")) {
                work.judgeBy(record -> "any");
            }

            Service service = work.scenario
                    .service()
                    .watchdog("listeners.orders.workers", 32)
                    .watchdog("listeners.orders.order", order)
                    .onRecord(record -> work.handleTogether(record, atOnce, 25))
                    .start();

            work.finishCleanly();
            assertThat(work.peak()).isEqualTo(atOnce);
            assertThat(work.scenario.members()).isOne();
            assertThat(service.health()).isEqualTo("UP");
            assertThat(work.commitOf(0).metadata()).isEmpty();
            List<Handling> all = service.handlings();
            System.out.printf(
                    "%d records of 25 ms, %d partitions, order=%s, 32 workers: %d ms%n",
                    records,
                    partitions,
                    order,
                    (all.get(records - 1).end() - all.get(0).end()) / 1_000_000);
        }
    }

    @Test
    void withoutOrderEvenOneKeyFillsEveryWorker() {
        try (KeyedWork work = new KeyedWork()) {
            work.scenario.topic().sendKeyed(1500, number -> "the one key");
            work.judgeBy(ConsumerRecord::offset);

            work.service(32)
                    .watchdog("order", "none")
                    .onRecord(record -> work.handleTogether(record, 32, 25))
                    .start();

            work.finishCleanly();
            assertThat(work.peak()).isEqualTo(32);
        }
    }

    @Test
    void nullKeysKeepTheirPartitionsOrder() {
        try (KeyedWork work = new KeyedWork()) {
            work.scenario.topic().send(150);

            work.service(8)
                    .onRecord(record -> work.handleTogether(record, 3, 20))
                    .start();

            work.scenario.finish().assertClean();
            assertThat(work.peak()).isEqualTo(3);
        }
    }

    @Test
    void aCallOfElevenSecondsCostsNoMembershipAndDelaysOnlyItsKey() {
        try (KeyedWork work = new KeyedWork()) {
            work.send(2000);
            int ofItsKey = 17;
            AtomicInteger handledMeanwhile = new AtomicInteger();

            work.service(32)
                    .onRecord(record -> work.attempt(record, attempt -> {
                        if (KeyedWork.is(record, 0, 5)) {
                            Wait.sleep(11_000);
                            work.scenario.awaitHandled(2000 - ofItsKey);
                            handledMeanwhile.set(work.handled());
                        }
                        work.scenario.handle(record, 20);
                    }))
                    .start();

            Wait.until("the commit to reach the long call", () -> work.committed(0) == 5);
            work.finishCleanly();
            assertThat(handledMeanwhile).hasValue(2000 - ofItsKey);
        }
    }

    /** Quick records go out many at a time, so the slow one shares its hand-out with others. */
    @Test
    void aSlowRecordAmongQuickOnesHoldsUpNoOtherKey() {
        try (KeyedWork work = new KeyedWork()) {
            work.scenario.topic().sendKeyed(9000, number -> "key-" + number);

            work.service(4)
                    .onRecord(record -> work.attempt(record, attempt -> {
                        if (KeyedWork.is(record, 1, 2500)) {
                            work.scenario.awaitHandled(8999);
                        }
                        work.scenario.handle(record, 0);
                    }))
                    .start();

            work.finishCleanly();
        }
    }

    @Test
    void aStuckKeyStopsItsOwnPartitionAtTheBoundAndNoOther() {
        try (KeyedWork work = new KeyedWork()) {
            work.scenario.topic().sendKeyed(36_000, number -> number % 3 == 0 ? "stuck" : "key-" + number % 50);
            AtomicInteger fetched = new AtomicInteger();
            CompletableFuture<Integer> fetchedMeanwhile = new CompletableFuture<>();

            work.service(4)
                    .onRecord(record -> work.attempt(record, attempt -> {
                        if (KeyedWork.is(record, 0, 0)) {
                            work.scenario.awaitHandled(24_000);
                            Wait.until("the bound", () -> fetched.get() >= 7000);
                            Wait.sleep(1000);
                            fetchedMeanwhile.complete(fetched.get());
                        }
                        work.scenario.handle(record, 0);
                    }))
                    .decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
                        Object result = Calls.forward(client, method, args);
                        if (result instanceof ConsumerRecords<?, ?> records) {
                            fetched.addAndGet(
                                    records.records(work.scenario.topic().partition(0))
                                            .size());
                        }
                        return result;
                    }))
                    .start();

            // A third of 16 MiB, at about 700 bytes a record, and one poll.
            assertThat(Wait.result(fetchedMeanwhile)).isBetween(7000, 9500);
            work.finishCleanly();
        }
    }

    @Test
    void holesInTheOffsetsAreCommittedPast() {
        try (KeyedWork work = new KeyedWork()) {
            work.scenario.topic().sendWithHoles(5, 30);
            work.judgeBy(ConsumerRecord::offset);

            work.service(8)
                    .watchdog("order", "none")
                    .consumer("isolation.level", "read_committed")
                    .containerProperties(properties -> properties.setFixTxOffsets(true))
                    .onRecord(record -> work.handle(record, 20))
                    .start();

            work.finishCleanly();
            Wait.until(
                    "no lag",
                    () -> work.scenario.committed().equals(work.scenario.topic().endOffsets()));
        }
    }
}
