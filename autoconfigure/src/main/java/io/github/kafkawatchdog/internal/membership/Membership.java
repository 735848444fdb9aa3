package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.CommitFailures;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.UnreleasedInstanceIdException;
import org.jspecify.annotations.Nullable;

/**
 * One consumer's standing in its group.
 *
 * <p>The coordinator's state is not public, so it is pieced together from callbacks, exceptions, the client's metrics
 * and the gap. A departure is recorded once, at the first sure sign, and no other is until the member is
 * back. Several threads report here; all state is guarded by this object's monitor, which is never held across a call
 * that can block: events go to a queue, and are announced by the caller afterwards.
 */
public final class Membership {

    /** How long the client's heartbeat thread is given to act on an expired poll timer. */
    private static final long GRACE = Duration.ofMillis(300).toNanos();

    /** What a departure's record needs from elsewhere. No method may block. */
    public interface Witness {
        @Nullable
        Long uncommitted();

        String advice(Cause cause, Phase phase);
    }

    private final ConsumerId id;
    private final ClientSettings client;
    private final Heartbeats heartbeats;
    private final Witness witness;
    private final Queue<WatchdogEvent> outbox;
    private final RebalanceTimer rounds;

    private volatile boolean subscribed;

    private volatile boolean undecided;
    private volatile @Nullable Cause shutOut;
    private GroupState state = GroupState.UNJOINED;
    private String memberId = "";
    private int generation = -1;
    private boolean leaving;
    private List<TopicPartition> assignment = List.of();
    private List<TopicPartition> lastOwned = List.of();
    private DepartureCause.@Nullable Overrun overrun;
    private long overrunSeenAt;
    private @Nullable Long uncommittedWhenLost;

    public Membership(
            ConsumerId id,
            ClientSettings client,
            ClientMetrics metrics,
            Witness witness,
            Queue<WatchdogEvent> outbox,
            long now) {
        this.id = id;
        this.client = client;
        this.heartbeats = new Heartbeats(metrics, client, now);
        this.witness = witness;
        this.outbox = outbox;
        this.rounds = new RebalanceTimer(metrics);
    }

    /** False under manual assignment, which has no group to be evicted from. */
    public boolean isSubscribed() {
        return subscribed;
    }

    /** The client has a join in flight. */
    public synchronized void joinSeen(long now) {
        if (state == GroupState.STABLE) {
            rebalancing(now);
        }
    }

    public synchronized void subscribed(long now) {
        rounds.begin(now, subscribed ? "the subscription changed" : "first join");
        subscribed = true;
        leaving = false;
        if (state == GroupState.UNJOINED) {
            heartbeats.joined(now);
        }
    }

    public synchronized void rebalanceRequested(long now) {
        rounds.begin(now, "enforceRebalance()");
    }

    public synchronized void revoked(
            Collection<TopicPartition> partitions, @Nullable ConsumerGroupMetadata member, long now) {
        changed(PartitionsChanged.Change.REVOKED, partitions);
        if (!leaving && isMember()) {
            rebalancing(now);
            // A cooperative member gives partitions up at the end of one round, and starts another to pass them on.
            rounds.followUp(client.isClassic() && member != null && member.generationId() != generation);
        }
    }

    public synchronized void lost(Collection<TopicPartition> partitions, long now) {
        changed(PartitionsChanged.Change.LOST, partitions);
        if (!leaving && isMember()) {
            DepartureCause departureCause = judge("the client reported its partitions lost", now);
            // The exception that explains it may still come out of this poll.
            undecided = departureCause.cause() == Cause.UNKNOWN;
            uncommittedWhenLost = witness.uncommitted();
            if (!undecided) {
                depart(departureCause, now);
            }
        }
    }

    public synchronized void assigned(
            Collection<TopicPartition> partitions, @Nullable ConsumerGroupMetadata member, long now) {
        decide(now);
        if (member != null) {
            if (isMember() && !memberId.isEmpty() && !memberId.equals(member.memberId())) {
                depart(judge("it came back under a new member id", now), now);
            }
            memberId = member.memberId();
            generation = member.generationId();
        }
        changed(PartitionsChanged.Change.ASSIGNED, partitions);
        lastOwned = assignment;
        state = rounds.hasFollowUp() ? GroupState.REBALANCING : GroupState.STABLE;
        outbox.add(rounds.end(id, generation, lastOwned, now));
        heartbeats.joined(now);
        overrun = null;
        shutOut = null;
    }

    /** A poll has ended; any loss that it reported is now as explained as it will get. */
    public void pollEnded(long now) {
        if (undecided) {
            decide(now);
        }
    }

    private synchronized void decide(long now) {
        if (undecided) {
            depart(judge("the client reported its partitions lost", now), now);
        }
    }

    /** A poll or a commit threw. */
    public synchronized void failed(Throwable exception, long now) {
        String sign = "the client threw " + exception.getClass().getSimpleName();
        boolean canDepart = subscribed && state != GroupState.EVICTED;
        if (exception instanceof FencedInstanceIdException && canDepart) {
            shutOut(new DepartureCause(Cause.FENCED, sign, now));
        } else if (exception instanceof UnreleasedInstanceIdException && canDepart) {
            shutOut(new DepartureCause(Cause.REFUSED, sign, now));
        } else if (exception instanceof CommitFailedException && isMember()) {
            // Alone it proves nothing: a commit can also just be older than the last rebalance.
            DepartureCause departureCause = judge(sign, now);
            if (departureCause.cause() != Cause.UNKNOWN) {
                depart(departureCause, now);
            }
        } else if (CommitFailures.classify(exception) == CommitFailure.REBALANCE_IN_PROGRESS && isMember()) {
            rebalancing(now);
        }
    }

    private void shutOut(DepartureCause departureCause) {
        shutOut = departureCause.cause();
        depart(departureCause, departureCause.since());
    }

    /** Returns why the client will not rejoin, if another instance has its instance id. Not every container stops on that. */
    public @Nullable Cause shutOut() {
        return shutOut;
    }

    /** The client has not been polled for {@code unpolled}, which is past the interval or as good as. */
    public synchronized void overran(long gap, long unpolled, long limit, PollLimit kind, Phase phase, long now) {
        long deadline = now - unpolled + client.interval().toNanos();
        DepartureCause.Overrun same =
                overrun != null && Math.abs(overrun.deadline() - deadline) <= GRACE ? overrun : null;
        overrunSeenAt = same != null ? overrunSeenAt : now;
        overrun = new DepartureCause.Overrun(
                gap, limit, deadline, now - deadline >= 0, kind, same != null ? same.phase() : phase);
        // A client that has left over a poll timeout sends no heartbeats until it polls again.
        if (heartbeats.flowedUntil(deadline)) {
            heartbeats.excuse(now);
        }
    }

    /**
     * A hung thread gets no callback. But a client that was heartbeating when its poll timer ran out leaves by its own
     * rule, so that much can be recorded while the thread still hangs.
     */
    public synchronized void stillOverrunning(long now) {
        DepartureCause.Overrun current = overrun;
        if (current != null
                && isMember()
                && now - overrunSeenAt >= GRACE
                && now - current.deadline() >= GRACE
                && heartbeats.flowedUntil(current.deadline())) {
            depart(judge("poll() has not been called in time", now), now);
        }
    }

    public synchronized void tick(long now) {
        heartbeats.read(now);
        // A gap that only just passed the limit may have gone unnoticed by the client.
        if (overrun != null
                && now - overrun.deadline() > 3 * heartbeats.pace()
                && heartbeats.silence(now) < heartbeats.pace()) {
            overrun = null;
        }
    }

    public synchronized void leaving() {
        leaving = true;
    }

    /** Returns the departure if it is an orderly one, for the caller to announce once it knows why the consumer left. */
    public synchronized @Nullable Departure left(@Nullable Long uncommitted, long now) {
        Departure orderly = null;
        if (isMember() && overrun != null && overrun.passed()) {
            outbox.add(
                    departure(judge("the consumer closed before it learned that it was out", now), uncommitted, now));
        } else if (isMember()) {
            orderly = departure(
                    new DepartureCause(Cause.GRACEFUL, "the consumer unsubscribed or closed", now), uncommitted, now);
        }
        subscribed = false;

        state = state == GroupState.EVICTED ? state : GroupState.UNJOINED;
        assignment = List.of();
        return orderly;
    }

    /** Whether the member is out, or one of its clocks has run out and the client has yet to say so. */
    public synchronized boolean mayBeOut(long now) {
        return leaving
                || state == GroupState.EVICTED
                || (subscribed && ((overrun != null && overrun.passed()) || heartbeats.longSilence(now) != null));
    }

    /** Whether heartbeats are being answered, or were until the poll timer ran out. */
    public synchronized boolean hasHeartbeats(long now) {
        return heartbeats.flowedUntil(overrun != null && overrun.passed() ? overrun.deadline() : now);
    }

    /** The partitions that it was last assigned, whether or not it still owns them. */
    public synchronized List<TopicPartition> lastAssignment() {
        return lastOwned;
    }

    public Set<String> topics() {
        return lastAssignment().stream().map(TopicPartition::topic).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns how long the coordinator has not answered, if that is worth an alarm. */
    public synchronized @Nullable Duration unreachable(double share, long now) {
        return subscribed && heartbeats.isUnanswered(state == GroupState.UNJOINED ? 1 : share, now)
                ? Duration.ofNanos(heartbeats.silence(now))
                : null;
    }

    public synchronized ConsumerReport.Group report(long now) {
        return new ConsumerReport.Group(
                state,
                subscribed || generation >= 0 ? client.protocol().label() : "manual",
                memberId,
                generation,
                assignment,
                isMember() ? Duration.ofNanos(heartbeats.silence(now)) : null);
    }

    /** Takes a manual assignment. */
    public synchronized void assignedByHand(Collection<TopicPartition> partitions) {
        leaving = false;
        assignment = Formats.sorted(partitions);
        lastOwned = assignment;
    }

    private boolean isMember() {
        return state == GroupState.STABLE || state == GroupState.REBALANCING;
    }

    private void rebalancing(long now) {
        state = GroupState.REBALANCING;

        rounds.begin(now, RebalanceTimer.UNKNOWN);
    }

    private void changed(PartitionsChanged.Change change, Collection<TopicPartition> partitions) {
        Set<TopicPartition> owned = new HashSet<>(assignment);
        partitions.forEach(change == PartitionsChanged.Change.ASSIGNED ? owned::add : owned::remove);
        assignment = Formats.sorted(owned);
        outbox.add(new PartitionsChanged(id, Instant.now(), change, Formats.sorted(partitions)));
    }

    private DepartureCause judge(String sign, long now) {
        return DepartureCause.of(sign, overrun, heartbeats, now);
    }

    private void depart(DepartureCause departureCause, long now) {
        outbox.add(departure(departureCause, undecided ? uncommittedWhenLost : witness.uncommitted(), now));
        state = GroupState.EVICTED;

        undecided = false;
        rounds.departed(departureCause);
    }

    private Departure departure(DepartureCause departureCause, @Nullable Long uncommitted, long now) {
        return new Departure(
                id,
                Instant.now(),
                departureCause.cause(),
                departureCause.evidence(client),
                witness.advice(departureCause.cause(), overrun != null ? overrun.phase() : Phase.LISTENER),
                Duration.ofNanos(Math.max(0, now - departureCause.since())),
                lastOwned,
                uncommitted);
    }
}
