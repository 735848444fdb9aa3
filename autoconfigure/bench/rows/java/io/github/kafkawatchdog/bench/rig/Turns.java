package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * One round in which members of one JVM take turns to read a topic, each waiting in its listener while another runs.
 *
 * <p>A shared machine's speed drifts from second to second. A turn lasts a few hundredths of one, so all members meet
 * nearly the same machine. The first turn is not timed.
 */
public final class Turns implements Trial<Turns.Pace> {

    /** Records a second over a member's turns, and its thread's CPU time a record. */
    public record Pace(double rate, double cpuNanos) implements Serializable {}

    private static final int RECORDS_A_TURN = 12_000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private final transient Semaphore turn = new Semaphore(1, true);
    private final transient Phaser everyone;

    public Turns(int members) {
        this.everyone = new Phaser(members);
    }

    @Override
    public Pace run(Library library, Seat seat) {
        Player player = new Player(seat.source().records() / RECORDS_A_TURN - 1);
        try (Library.Member member = library.join(seat, player)) {
            return player.pace.join();
        }
    }

    private final class Player implements Handler {

        private final CompletableFuture<Pace> pace = new CompletableFuture<>();
        private final int timedTurns;
        private int left = RECORDS_A_TURN;
        private int turns;
        private long since;
        private long nanos;
        private long cpuAtStart;

        Player(int timedTurns) {
            this.timedTurns = timedTurns;
        }

        @Override
        public void handle(ConsumerRecord<String, String> record) {
            if (--left == 0) {
                endTurn();
            }
        }

        private void endTurn() {
            if (turns == 0) {
                everyone.arriveAndAwaitAdvance();
                cpuAtStart = THREADS.getCurrentThreadCpuTime();
            } else {
                nanos += System.nanoTime() - since;
                turn.release();
            }
            if (turns++ < timedTurns) {
                left = RECORDS_A_TURN;
                turn.acquireUninterruptibly();
                since = System.nanoTime();
            } else {
                double records = (double) timedTurns * RECORDS_A_TURN;
                long cpu = THREADS.getCurrentThreadCpuTime() - cpuAtStart;
                // Closing this member would disturb another's last turn.
                everyone.arriveAndAwaitAdvance();
                pace.complete(new Pace(records * 1e9 / nanos, cpu / records));
            }
        }
    }
}
