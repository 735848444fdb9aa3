package io.github.kafkawatchdog.sample.orders;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A simulated payment service. It serves so many calls at once and queues the rest, and can be taken away. It records
 * a charge at once and then delays its answer, so the charge counts even if the caller dies while it waits.
 */
public final class SlowDownstream {

    public static final int MAX_LATENCY_MILLIS = 1000;

    /** Also the capacity at the start. */
    public static final int MAX_CAPACITY = 1000;

    private final ChargeLog charges;
    private final Clock clock;
    private final AtomicLong nextHangMillis = new AtomicLong();
    private final Queue<HungCall> hungCalls = new ConcurrentLinkedQueue<>();
    private final CountDownLatch delaysEnded = new CountDownLatch(1);
    private final Places places = new Places();
    private final AtomicInteger calls = new AtomicInteger();
    private volatile Duration latency;
    private volatile int capacity = MAX_CAPACITY;
    private volatile boolean away;

    /** What every call fails with while the service is away. */
    public static final class AwayException extends RuntimeException {

        AwayException() {
            super("The payment service is away");
        }
    }

    /** One permit for each call that is served, first come first served. */
    private static final class Places extends Semaphore {

        Places() {
            super(MAX_CAPACITY, true);
        }

        void change(int by) {
            if (by > 0) {
                release(by);
            } else {
                reducePermits(-by);
            }
        }
    }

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
            calls.incrementAndGet();
            try {
                serve(order, instance, strategy);
            } finally {
                calls.decrementAndGet();
            }
        };
    }

    private void serve(Order order, String instance, String strategy) throws InterruptedException {
        places.acquire();
        try {
            if (away) {
                throw new AwayException();
            }
            charges.record(order.id(), strategy);
            long hangMillis = nextHangMillis.getAndSet(0);
            if (hangMillis > 0) {
                hang(instance, hangMillis);
            } else {
                delay(latency.toMillis());
            }
        } finally {
            places.release();
        }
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

    public int capacity() {
        return capacity;
    }

    /** Sets how many calls are served at once. Those that are being served finish. */
    public synchronized void capacity(int capacity) {
        places.change(capacity - this.capacity);
        this.capacity = capacity;
    }

    /** The calls that are being served or are queued. */
    public int calls() {
        return calls.get();
    }

    public boolean isAway() {
        return away;
    }

    public void away(boolean away) {
        this.away = away;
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
