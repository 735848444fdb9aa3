package io.github.kafkawatchdog.sample.staging;

import io.github.kafkawatchdog.sample.orders.Downstream;
import io.github.kafkawatchdog.sample.staging.StagingTable.Claim;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * One instance's threads that call the downstream for staged orders. A single thread claims as many orders as there are
 * idle workers, so no claim waits in a queue while its lease runs out.
 */
public final class StagingWorkers {

    public static final int COUNT = 8;

    private static final long IDLE_MILLIS = 50;
    private static final Logger log = LoggerFactory.getLogger(StagingWorkers.class);

    private final StagingTable table;
    private final ChargeAttempt chargeAttempt;
    private final Semaphore idle = new Semaphore(COUNT);
    private final ExecutorService pool;
    private final Thread claimer;

    public StagingWorkers(String instance, StagingTable table, Downstream downstream) {
        this.table = table;
        this.chargeAttempt = new ChargeAttempt(table, downstream);
        this.pool = Executors.newFixedThreadPool(COUNT, new CustomizableThreadFactory(instance + "-worker-"));
        this.claimer = new Thread(this::claimUntilInterrupted, instance + "-claimer");
    }

    public void start() {
        claimer.start();
    }

    /** Lets the calls in progress finish, for as long as their leases last. */
    public void stop() throws InterruptedException {
        stopClaiming();
        pool.shutdown();
        pool.awaitTermination(StagingTable.LEASE.toMillis(), TimeUnit.MILLISECONDS);
        pool.shutdownNow();
    }

    /** Abandons the calls in progress and their claims, as a crash would. */
    public void kill() throws InterruptedException {
        stopClaiming();
        pool.shutdownNow();
    }

    private void stopClaiming() throws InterruptedException {
        claimer.interrupt();
        claimer.join();
    }

    private void claimUntilInterrupted() {
        try {
            while (true) {
                idle.acquire();
                int wanted = 1 + idle.drainPermits();
                List<Claim> claims = claim(wanted);
                idle.release(wanted - claims.size());
                claims.forEach(claim -> pool.execute(() -> work(claim)));
                if (claims.isEmpty()) {
                    Thread.sleep(IDLE_MILLIS);
                }
            }
        } catch (InterruptedException stopped) {
            Thread.currentThread().interrupt();
        }
    }

    private List<Claim> claim(int wanted) {
        try {
            return table.claim(wanted);
        } catch (DataAccessException e) {
            log.warn("Could not claim orders, and will try again: {}", e.toString());
            return List.of();
        }
    }

    private void work(Claim claim) {
        try {
            chargeAttempt.attempt(claim);
        } catch (InterruptedException killed) {
            Thread.currentThread().interrupt();
        } catch (DataAccessException e) {
            log.warn(
                    "Could not update order {}, which will fall due again: {}",
                    claim.order().id(),
                    e.toString());
        } finally {
            idle.release();
        }
    }
}
