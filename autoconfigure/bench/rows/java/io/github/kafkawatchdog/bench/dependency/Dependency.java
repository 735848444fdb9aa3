package io.github.kafkawatchdog.bench.dependency;

import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * What a group's listeners call, and what it sees of them.
 *
 * <p>A call is given its place and its end as it arrives, and sleeps until then. So a caller that wakes late on a busy
 * machine holds no place for longer, as it would not in a remote service.
 */
final class Dependency {

    enum Kind {
        QUEUES,
        REJECTS,
        /** The caller's own processor does the work. */
        COMPUTES
    }

    private static final Duration REJECTION = Duration.ofMillis(1);
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private final Kind kind;
    private final CompletableFuture<Void> called = new CompletableFuture<>();
    private volatile boolean stopped;

    // Guarded by this.
    private final Queue<Long> placesFreeAt = new PriorityQueue<>();
    private final Set<String> failedOnce = new HashSet<>();
    private final List<Long> servedByMember = new ArrayList<>();
    private Phase phase;
    private long failed;
    private long givenUp;
    private long servedNanos;
    private int atOnce;
    private int peak;
    private long atOnceNanos;
    private long countedAt = System.nanoTime();

    Dependency(Kind kind, Phase first) {
        this.kind = kind;
        enter(first);
    }

    synchronized void enter(Phase next) {
        phase = next;
        while (placesFreeAt.size() > next.capacity()) {
            placesFreeAt.remove();
        }
        while (placesFreeAt.size() < next.capacity()) {
            placesFreeAt.add(System.nanoTime());
        }
    }

    synchronized Handler newMember() {
        int member = servedByMember.size();
        servedByMember.add(0L);
        return new Handler() {
            @Override
            public void handle(ConsumerRecord<String, String> record) {
                if (!stopped) {
                    call(member, record);
                }
            }

            @Override
            public void gaveUp() {
                countGivenUp();
            }
        };
    }

    private record Answer(long at, boolean fails) {}

    private void call(int member, ConsumerRecord<String, String> record) {
        called.complete(null);
        long start = System.nanoTime();
        Answer answer = admit(record, start);
        if (kind == Kind.COMPUTES) {
            long end = THREADS.getCurrentThreadCpuTime() + answer.at() - start;
            while (THREADS.getCurrentThreadCpuTime() < end) {
                Thread.onSpinWait();
            }
        } else {
            Pause.of(Duration.ofNanos(answer.at() - System.nanoTime()));
        }
        end(member, start, answer.fails());
        if (answer.fails()) {
            throw new IllegalStateException("The dependency refused the call");
        }
    }

    private synchronized Answer admit(ConsumerRecord<String, String> record, long now) {
        addAtOnce(1);
        if (kind == Kind.REJECTS && placesFreeAt.element() > now) {
            return new Answer(now + REJECTION.toNanos(), true);
        }
        long end = Math.max(now, placesFreeAt.remove()) + (long) (Load.millis(record) * phase.slowdown() * 1e6);
        placesFreeAt.add(end);
        return new Answer(
                end,
                switch (phase.failing()) {
                    case NONE -> false;
                    case ALL -> true;
                    case FIRST_OF_ONE_RECORD_IN_50 -> record.offset() % 50 == 0 && failedOnce.add(record.key());
                });
    }

    private synchronized void end(int member, long start, boolean fails) {
        addAtOnce(-1);
        if (fails) {
            failed++;
        } else {
            servedByMember.set(member, servedByMember.get(member) + 1);
            servedNanos += countedAt - start;
        }
    }

    private void addAtOnce(int calls) {
        long now = System.nanoTime();
        atOnceNanos += atOnce * (now - countedAt);
        countedAt = now;
        atOnce += calls;
        peak = Math.max(peak, atOnce);
    }

    private synchronized void countGivenUp() {
        givenUp++;
    }

    void awaitFirstCall() {
        called.orTimeout(1, TimeUnit.MINUTES).join();
    }

    synchronized Timeline.Sample sample(int limit, long sent) {
        addAtOnce(0);
        Timeline.Sample sample = new Timeline.Sample(
                countedAt, List.copyOf(servedByMember), failed, givenUp, servedNanos, atOnceNanos, peak, limit, sent);
        peak = atOnce;
        return sample;
    }

    /** From now on records cost nothing and do not count, so that members close at once. */
    void stop() {
        stopped = true;
    }
}
