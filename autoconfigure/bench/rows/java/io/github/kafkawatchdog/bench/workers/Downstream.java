package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Does what each record says, and counts those that are done. It takes no lock, which many threads would queue for. */
final class Downstream implements Handler {

    private static final int FAILURES = 2;

    private final int expected;
    private final boolean[][] done;
    private final AtomicInteger handled = new AtomicInteger();
    private final AtomicInteger evictions = new AtomicInteger();
    private final Map<String, Integer> attempts = new ConcurrentHashMap<>();
    private final CompletableFuture<Long> began = new CompletableFuture<>();
    private final CompletableFuture<Long> finished = new CompletableFuture<>();
    private volatile boolean stopped;
    private volatile long firstFifthAt;
    private volatile long lastFifthAt;

    /** Expects so many records, each at a lower offset than that. */
    Downstream(int partitions, int expected) {
        this(partitions, expected, expected);
    }

    Downstream(int partitions, int expected, int endOffset) {
        this.expected = expected;
        this.done = new boolean[partitions][endOffset];
    }

    @Override
    public void handle(ConsumerRecord<String, String> record) {
        if (stopped) {
            return;
        }
        if (!began.isDone()) {
            began.complete(System.nanoTime());
        }
        int millis = Load.millis(record);
        if (millis != 0) {
            Pause.of(Duration.ofMillis(Math.abs(millis)));
        }
        if (millis < 0 && attempts.merge(record.partition() + "@" + record.offset(), 1, Integer::sum) <= FAILURES) {
            throw new IllegalStateException("The downstream refused the call");
        }
        count(record);
    }

    /** Counts a record as done. */
    void count(ConsumerRecord<?, ?> record) {
        if (!done[record.partition()][(int) record.offset()]) {
            done[record.partition()][(int) record.offset()] = true;
            int count = handled.incrementAndGet();
            if (count == expected / 5) {
                firstFifthAt = System.nanoTime();
            } else if (count == expected / 5 * 4) {
                lastFifthAt = System.nanoTime();
            } else if (count == expected) {
                finished.complete(System.nanoTime());
            }
        }
    }

    @Override
    public void evicted() {
        evictions.incrementAndGet();
    }

    int handled() {
        return handled.get();
    }

    int evictions() {
        return evictions.get();
    }

    /** Returns when the first call began, by {@link System#nanoTime}. */
    long awaitFirst() {
        return began.orTimeout(1, TimeUnit.MINUTES).join();
    }

    /** Waits for the last record or the limit, and returns the records a second since the first. */
    double awaitRate(Duration limit) {
        long start = awaitFirst();
        Long end = finished.completeOnTimeout(null, limit.toNanos(), TimeUnit.NANOSECONDS)
                .join();
        stop();
        return handled() * 1e9 / ((end != null ? end : System.nanoTime()) - start);
    }

    /** Records a second without the first and the last fifth of them, or NaN if the run ended before that. */
    double steadyRate() {
        return lastFifthAt != 0 ? expected / 5 * 3 * 1e9 / (lastFifthAt - firstFifthAt) : Double.NaN;
    }

    /** From now on records cost nothing and do not count, so that members close at once. */
    void stop() {
        stopped = true;
    }
}
