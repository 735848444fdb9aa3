package io.github.kafkawatchdog.bench.rig;

import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Sleeps for as long as each record says, and measures from the start of the first. */
public final class Stopwatch implements Handler {

    private final int expected;
    private final AtomicLong deserialized;
    private final BitSet[] seen;
    private final CompletableFuture<Long> began = new CompletableFuture<>();
    private final CompletableFuture<Long> finished = new CompletableFuture<>();
    private volatile boolean stopped;

    // Guarded by this.
    private int calls;
    private int distinct;
    private int repeats;
    private int evictions;
    private long mostAhead;
    private long freeSince;
    private long freeNanos;
    private int freeRecords;
    private boolean inFreePhase;

    public Stopwatch(Seat seat) {
        this.expected = seat.source().records();
        this.deserialized = CountingDeserializer.counter(seat.group());
        this.seen =
                Stream.generate(BitSet::new).limit(seat.source().partitions()).toArray(BitSet[]::new);
    }

    @Override
    public void handle(ConsumerRecord<String, String> record) {
        if (!stopped) {
            int millis = Load.millis(record);
            before(millis);
            if (millis > 0) {
                Pause.of(Duration.ofMillis(millis));
            }
            after(record, millis);
        }
    }

    private synchronized void before(int millis) {
        if (!began.isDone()) {
            freeSince = System.nanoTime();
            began.complete(freeSince);
        }
        if (millis > 0) {
            endFreePhase();
        }
        inFreePhase = millis == 0;
        mostAhead = Math.max(mostAhead, deserialized.get() - calls++);
    }

    private synchronized void after(ConsumerRecord<String, String> record, int millis) {
        if (millis > 0) {
            freeSince = System.nanoTime();
        } else {
            freeRecords++;
        }
        if (seen[record.partition()].get((int) record.offset())) {
            repeats++;
        } else {
            seen[record.partition()].set((int) record.offset());
            if (++distinct == expected) {
                endFreePhase();
                finished.complete(System.nanoTime());
            }
        }
    }

    private void endFreePhase() {
        if (inFreePhase) {
            freeNanos += System.nanoTime() - freeSince;
            inFreePhase = false;
        }
    }

    @Override
    public synchronized void evicted() {
        evictions++;
    }

    /** Returns when the first record came, by {@link System#nanoTime}. */
    public long awaitFirst() {
        return began.orTimeout(5, TimeUnit.MINUTES).join();
    }

    /** Waits for the last record or the limit, and returns the seconds since the first. */
    public double awaitLast(Duration limit) {
        long start = awaitFirst();
        Long end = finished.completeOnTimeout(null, limit.toNanos(), TimeUnit.NANOSECONDS)
                .join();
        stop();
        return ((end != null ? end : System.nanoTime()) - start) / 1e9;
    }

    /** From now on records cost nothing and do not count, so that the member closes at once. */
    public void stop() {
        stopped = true;
    }

    public synchronized Outcome outcome(double seconds, double bytesRead) {
        return new Outcome(
                seconds,
                distinct,
                repeats,
                evictions,
                freeRecords * 1e9 / freeNanos,
                bytesRead,
                deserialized.get(),
                mostAhead);
    }
}
