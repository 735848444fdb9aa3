package io.github.kafkawatchdog.sample.staging;

import io.github.kafkawatchdog.sample.orders.Order;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * The orders that the listener has stored, and that workers pass on to the downstream.
 *
 * <p>A worker claims a row by raising its {@code attempts} and moving its {@code due_at} to the end of a lease. If the
 * worker dies, the row becomes due again. Every change is one statement that names the {@code attempts} it
 * expects, so no transaction or lock is held over a call, and a worker that outlived its lease changes nothing.
 */
@Component
public class StagingTable {

    /** Must be longer than a healthy downstream call. */
    static final Duration LEASE = Duration.ofSeconds(2);

    /** How long a settled row stays, to recognise a redelivery. */
    static final Duration RETENTION = Duration.ofHours(1);

    private final JdbcClient jdbc;
    private final Clock clock;

    public enum State {
        WAITING,
        SETTLED,
        PARKED
    }

    /** The right to work on an order until the lease ends. The first attempt is 1. */
    record Claim(Order order, int attempt) {}

    StagingTable(JdbcClient jdbc, Clock clock) {
        this.jdbc = jdbc;
        this.clock = clock;
    }

    /** Adds the order, and says whether it was new. */
    boolean stage(Order order) {
        try {
            jdbc.sql("INSERT INTO staged_order (id, cents, due_at) VALUES (?, ?, ?)")
                    .params(order.id(), order.cents(), clock.instant())
                    .update();
            return true;
        } catch (DuplicateKeyException redelivered) {
            return false;
        }
    }

    /** Claims up to {@code limit} of the orders that are due; fewer if other instances claim some of them first. */
    List<Claim> claim(int limit) {
        Instant now = clock.instant();
        List<Claim> candidates = jdbc.sql("""
                SELECT id, cents, attempts FROM staged_order
                WHERE state = 'WAITING' AND due_at <= ? ORDER BY state, due_at LIMIT ?""")
                .params(now, limit)
                .query((row, index) ->
                        new Claim(new Order(row.getInt("id"), row.getInt("cents")), row.getInt("attempts") + 1))
                .list();
        return candidates.stream()
                .filter(claim -> tryClaim(claim, now.plus(LEASE)))
                .toList();
    }

    private boolean tryClaim(Claim claim, Instant leaseEnd) {
        int rows = jdbc.sql("""
                UPDATE staged_order SET attempts = attempts + 1, due_at = ?
                WHERE id = ? AND attempts = ? AND state = 'WAITING'""")
                .params(leaseEnd, claim.order().id(), claim.attempt() - 1)
                .update();
        return rows == 1;
    }

    /** Marks the order as done. Returns false if its lease ended and another worker has claimed it since. */
    boolean settle(Claim claim) {
        return move(claim, State.SETTLED, clock.instant());
    }

    void retryAfter(Claim claim, Duration backOff) {
        move(claim, State.WAITING, clock.instant().plus(backOff));
    }

    /** Sets the order aside for a person to look at. */
    void park(Claim claim) {
        move(claim, State.PARKED, clock.instant());
    }

    private boolean move(Claim claim, State state, Instant dueAt) {
        int rows = jdbc.sql("""
                UPDATE staged_order SET state = ?, due_at = ?
                WHERE id = ? AND attempts = ? AND state = 'WAITING'""")
                .params(state.name(), dueAt, claim.order().id(), claim.attempt())
                .update();
        return rows == 1;
    }

    /** Forgets the orders that were settled more than {@link #RETENTION} ago. */
    public void purge() {
        jdbc.sql("DELETE FROM staged_order WHERE state = 'SETTLED' AND due_at < ?")
                .param(clock.instant().minus(RETENTION))
                .update();
    }

    public int count(State state) {
        return jdbc.sql("SELECT COUNT(*) FROM staged_order WHERE state = ?")
                .param(state.name())
                .query(Integer.class)
                .single();
    }

    /** How long the most overdue order has been waiting for a worker; zero if none is due. */
    Duration longestWait() {
        Instant now = clock.instant();
        return jdbc.sql("""
                SELECT due_at FROM staged_order
                WHERE state = 'WAITING' AND due_at <= ? ORDER BY state, due_at LIMIT 1""")
                .param(now)
                .query(Instant.class)
                .optional()
                .map(due -> Duration.between(due, now))
                .orElse(Duration.ZERO);
    }

    /** The orders that are waiting or parked. */
    public List<Integer> unsettled() {
        return jdbc.sql("SELECT id FROM staged_order WHERE state <> 'SETTLED'")
                .query((row, index) -> row.getInt("id"))
                .list();
    }

    /** Empties the table between runs, each of which numbers its orders from zero. */
    public void clear() {
        jdbc.sql("DELETE FROM staged_order").update();
    }
}
