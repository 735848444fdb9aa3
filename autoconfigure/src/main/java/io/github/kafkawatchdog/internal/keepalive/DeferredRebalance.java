package io.github.kafkawatchdog.internal.keepalive;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * What rebalances did while the container was away, kept until it has been told. Bounded by the number of partitions.
 *
 * <p>However many there were, they come down to two sets: the partitions that were taken from the container, and those
 * that are new to it. A partition that was taken and came back is in both, since another member may have had it.
 */
final class DeferredRebalance {

    private final Set<TopicPartition> taken = new LinkedHashSet<>();
    private final Set<TopicPartition> given = new LinkedHashSet<>();

    private @Nullable ConsumerRebalanceListener container;
    private boolean assigned;
    private @Nullable ConsumerGroupMetadata memberBefore;
    private boolean fenced;

    /** Remembers the membership under which the container got its records. */
    void begin(Supplier<ConsumerGroupMetadata> member) {
        if (memberBefore == null) {
            memberBefore = member.get();
        }
    }

    /** Returns whether the container knew of the partition. */
    boolean taken(TopicPartition partition, ConsumerRebalanceListener listener) {
        container = listener;
        if (given.remove(partition)) {
            return false;
        }
        taken.add(partition);

        return true;
    }

    void given(Collection<TopicPartition> partitions, ConsumerRebalanceListener listener) {
        container = listener;
        assigned = true;
        given.addAll(partitions);
    }

    /** Whether the container still believes in an ownership that has ended. */
    boolean wasTaken(TopicPartition partition) {
        return taken.contains(partition);
    }

    /**
     * Returns the old membership, which the broker refuses, if a transaction must be fenced. One that has been stays so
     * until the container is told: what it does after a rollback still concerns the taken partition.
     */
    @Nullable
    ConsumerGroupMetadata fence(BooleanSupplier workingOnTaken) {
        fenced |= !taken.isEmpty() && workingOnTaken.getAsBoolean();
        return fenced ? memberBefore : null;
    }

    /**
     * Tells the container, on its own thread: first what it lost, then what it has been assigned. If a callback throws,
     * the next call goes on after it, or with it again if it was only woken.
     */
    void replayCallbacks() {
        ConsumerRebalanceListener listener = container;
        if (listener != null && !taken.isEmpty()) {
            fenced = true;
            deliver(() -> listener.onPartitionsLost(new LinkedHashSet<>(taken)), () -> {
                taken.clear();

                fenced = false;
                memberBefore = null;
            });
        }
        memberBefore = null;
        if (listener != null && assigned) {

            deliver(() -> listener.onPartitionsAssigned(new LinkedHashSet<>(given)), () -> {
                given.clear();
                assigned = false;
            });
        }
    }

    private static void deliver(Runnable callback, Runnable told) {
        boolean woken = false;
        try {
            callback.run();
        } catch (WakeupException wakeup) {
            // The client would have thrown it before the callback began.
            woken = true;
            throw wakeup;
        } finally {
            if (!woken) {
                told.run();
            }
        }
    }
}
