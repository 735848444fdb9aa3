package io.github.kafkawatchdog.sample.orders;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A simulated payment service. It records a charge at once and then delays its answer, so the charge counts even if
 * the caller dies while it waits.
 */
public final class SlowDownstream {

    public static final int MAX_LATENCY_MILLIS = 1000;

    private final ChargeLog charges;
    private final Clock clock;
    private final AtomicLong nextHangMillis = new AtomicLong();
    private final Queue<HungCall> hungCalls = new ConcurrentLinkedQueue<>();
    private final CountDownLatch delaysEnded = new CountDownLatch(1);
    private volatile Duration latency;

    /** A call that is hanging now, and the epoch millisecond at which it will be answered. */
    public record HungCall(String instance, long until) {}

    public SlowDownstream(ChargeLog charges, Duration latency, Clock clock) {
        this.charges = charges;
        this.latency = latency;
        this.clock = clock;
    }

    /** The service as one instance calls it. */
    public Downstream clientFor(String instance, String strategy) {
        return order -> {
            charges.record(order.id(), strategy);
            long hangMillis = nextHangMillis.getAndSet(0);
            if (hangMillis > 0) {
                hang(instance, hangMillis);
            } else {
                delay(latency.toMillis());
            }
        };
    }

    private void hang(String instance, long millis) throws InterruptedException {
        HungCall call = new HungCall(instance, clock.millis() + millis);
        hungCalls.add(call);
        try {
            delay(millis);
        } finally {
            hungCalls.remove(call);
        }
    }

    private void delay(long millis) throws InterruptedException {
        delaysEnded.await(millis, TimeUnit.MILLISECONDS);
    }

    public Duration latency() {
        return latency;
    }

    public void latency(Duration latency) {
        this.latency = latency;
    }

    /** Makes the next call, whoever makes it, take this long. */
    public void hangNextCall(Duration duration) {
        nextHangMillis.set(duration.toMillis());
    }

    /** How long the next call will hang, or zero. */
    public long nextHangMillis() {
        return nextHangMillis.get();
    }

    public List<HungCall> hungCalls() {
        return List.copyOf(hungCalls);
    }

    /** Answers every call at once from now on, so that a hung one does not hold up the exit. */
    public void endDelays() {
        delaysEnded.countDown();
    }
}
