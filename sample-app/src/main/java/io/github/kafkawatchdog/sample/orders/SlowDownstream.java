package io.github.kafkawatchdog.sample.orders;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** Takes a charge at once and is slow to answer, so a caller that dies while waiting has already been counted. */
public final class SlowDownstream implements Downstream {

    public static final int MAX_LATENCY_MILLIS = 1000;

    private final ChargeLog charges;
    private final AtomicReference<Duration> hang = new AtomicReference<>(Duration.ZERO);
    private final CountDownLatch hurry = new CountDownLatch(1);
    private volatile Duration latency;

    public SlowDownstream(ChargeLog charges, Duration latency) {
        this.charges = charges;
        this.latency = latency;
    }

    @Override
    public void charge(Order order) throws InterruptedException {
        charges.handled(order.id());
        hurry.await(Math.max(latency.toMillis(), hang.getAndSet(Duration.ZERO).toMillis()), TimeUnit.MILLISECONDS);
    }

    public Duration latency() {
        return latency;
    }

    public void latency(Duration latency) {
        this.latency = latency;
    }

    /** Makes the next call, whoever makes it, take this long. */
    public void hangNextCall(Duration duration) {
        hang.set(duration);
    }

    /** Answers every call at once from now on, so that a hung one does not hold up the exit. */
    public void hurry() {
        hurry.countDown();
    }
}
