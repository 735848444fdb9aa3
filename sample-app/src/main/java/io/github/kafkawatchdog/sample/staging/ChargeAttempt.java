package io.github.kafkawatchdog.sample.staging;

import io.github.kafkawatchdog.sample.orders.Downstream;
import io.github.kafkawatchdog.sample.staging.StagingTable.Claim;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One attempt at one staged order: call the downstream, then mark it done, retry it later, or give up on it. */
record ChargeAttempt(StagingTable table, Downstream downstream) {

    static final int MAX_ATTEMPTS = 10;

    private static final Duration FIRST_BACK_OFF = Duration.ofMillis(100);
    private static final Logger log = LoggerFactory.getLogger(ChargeAttempt.class);

    void attempt(Claim claim) throws InterruptedException {
        // Checked before the call, so that an order that kills or hangs its worker is parked too.
        if (claim.attempt() > MAX_ATTEMPTS) {
            log.error("Parking order {} after {} attempts", claim.order().id(), MAX_ATTEMPTS);
            table.park(claim);
            return;
        }
        try {
            downstream.charge(claim.order());
        } catch (RuntimeException e) {
            log.debug(
                    "Attempt {} at order {} failed: {}",
                    claim.attempt(),
                    claim.order().id(),
                    e.toString());
            table.retryAfter(claim, FIRST_BACK_OFF.multipliedBy(1L << (claim.attempt() - 1)));
            return;
        }
        if (!table.settle(claim)) {
            log.warn(
                    "The call for order {} outlasted its lease; another worker has it",
                    claim.order().id());
        }
    }
}
