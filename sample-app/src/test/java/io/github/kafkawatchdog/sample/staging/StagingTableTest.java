package io.github.kafkawatchdog.sample.staging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.kafkawatchdog.sample.orders.Order;
import io.github.kafkawatchdog.sample.staging.StagingTable.Claim;
import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

class StagingTableTest {

    private static final Order ORDER = new Order(7, 1250);

    private final EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
            .setType(EmbeddedDatabaseType.H2)
            .generateUniqueName(true)
            .addScript("schema.sql")
            .build();
    private final Clock clock = mock(Clock.class);
    private final StagingTable table = new StagingTable(JdbcClient.create(database), clock);
    private Instant now = Instant.EPOCH;

    @BeforeEach
    void stageOne() {
        when(clock.instant()).thenAnswer(call -> now);
        assertThat(table.stage(ORDER)).isTrue();
    }

    @AfterEach
    void dropDatabase() {
        database.shutdown();
    }

    @Test
    void theLongestWaitIsThatOfAnOrderWhichNoWorkerHas() {
        now = now.plusSeconds(5);
        table.stage(new Order(8, 100));
        now = now.plusSeconds(1);
        assertThat(table.longestWait()).hasSeconds(6);

        table.claim(1);
        assertThat(table.longestWait()).hasSeconds(1);

        table.claim(1);
        assertThat(table.longestWait()).isZero();
    }

    @Test
    void aRedeliveryDoesNotReopenASettledOrder() {
        assertThat(table.settle(claim())).isTrue();

        assertThat(table.stage(ORDER)).isFalse();
        now = now.plus(StagingTable.LEASE);
        assertThat(table.claim(1)).isEmpty();
    }

    @Test
    void anOrderFallsDueWhenItsLeaseEndsAndOnlyTheNewClaimSettlesIt() {
        Claim stale = claim();
        now = now.plus(StagingTable.LEASE).minusMillis(1);
        assertThat(table.claim(1)).isEmpty();

        now = now.plusMillis(1);
        Claim fresh = claim();

        assertThat(table.settle(stale)).isFalse();
        assertThat(table.settle(fresh)).isTrue();
        assertThat(table.settle(fresh)).isFalse();
    }

    @Test
    void instancesThatRaceClaimEachOrderOnce() throws Exception {
        IntStream.range(100, 400).forEach(id -> table.stage(new Order(id, 1)));
        Callable<List<Claim>> instance = () -> {
            List<Claim> won = new ArrayList<>();
            IntStream.range(0, 60).forEach(round -> won.addAll(table.claim(StagingWorkers.COUNT)));
            return won;
        };

        List<Order> claimed = new ArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        for (Future<List<Claim>> won : threads.invokeAll(List.of(instance, instance, instance))) {
            won.get().forEach(claim -> claimed.add(claim.order()));
        }
        threads.shutdown();

        assertThat(claimed).hasSize(301).doesNotHaveDuplicates();
    }

    @Test
    void aFailingOrderBacksOffTwiceAsLongEachTimeAndIsThenParked() throws InterruptedException {
        List<Order> calls = new ArrayList<>();
        ChargeAttempt failing = new ChargeAttempt(table, order -> {
            calls.add(order);
            throw new IllegalStateException("declined");
        });

        Duration backOff = Duration.ofMillis(100);
        for (int attempt = 1; attempt <= ChargeAttempt.MAX_ATTEMPTS; attempt++) {
            failing.attempt(claim());
            now = now.plus(backOff).minusMillis(1);
            assertThat(table.claim(1)).isEmpty();
            now = now.plusMillis(1);
            backOff = backOff.multipliedBy(2);
        }
        failing.attempt(claim());

        assertThat(calls).hasSize(ChargeAttempt.MAX_ATTEMPTS);
        assertThat(table.count(State.PARKED)).isEqualTo(1);
        assertThat(table.unsettled()).containsExactly(ORDER.id());
    }

    @Test
    void purgingForgetsOnlyOldSettledOrders() {
        table.settle(claim());
        table.stage(new Order(8, 1));
        now = now.plus(StagingTable.RETENTION);
        table.purge();
        assertThat(table.count(State.SETTLED)).isEqualTo(1);

        now = now.plusMillis(1);
        table.purge();

        assertThat(table.count(State.SETTLED)).isZero();
        assertThat(table.unsettled()).containsExactly(8);
    }

    private Claim claim() {
        List<Claim> claims = table.claim(1);
        assertThat(claims).extracting(Claim::order).containsExactly(ORDER);
        return claims.get(0);
    }
}
