package io.github.kafkawatchdog.internal.offsets;

import io.github.kafkawatchdog.internal.support.CompactOffsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The one owner of a consumer's offsets. Every position that the application is told and every commit that it asks for
 * is decided here, from what was fetched, delivered, sought and committed. {@link PartitionOffsets} has the rules.
 *
 * <p>It calls no client and no clock. Any thread may use it; it holds its monitor for no other call. It has at most one
 * entry for each partition that the consumer has read. To save memory, an entry with nothing uncommitted is kept as one
 * number until it is next changed.
 */
public final class OffsetTracker {

    /** A partition that the group may have no offset for. */
    record Start(long offset, boolean soughtFirst, boolean knownMissing) {}

    /** A commit that was left out, and the work of an earlier ownership that it covers. */
    record Late(UncommittedWork work, OffsetAndMetadata offset) {}

    private final Map<TopicPartition, PartitionOffsets> partitions = new HashMap<>();

    /** Not in {@link #partitions}. None of these has a position of its own, or anything unfinished or pending. */
    private final CompactOffsets settled = new CompactOffsets();

    private long polls;
    private boolean confirmedSinceLastPoll;
    private boolean hasCommitted;
    private volatile boolean anyLate;

    /** The client has returned the records from {@code from} up to {@code to}, the first of them with this epoch. */
    public synchronized void fetched(TopicPartition partition, long from, long to, Optional<Integer> epoch) {
        entry(partition).fetched(from, to, epoch);
    }

    /**
     * The application has been given the records up to {@code to}, the last of them with this epoch.
     *
     * @param following the first record that is still held, or else {@code to}
     */
    public synchronized void delivered(TopicPartition partition, long to, long following, Optional<Integer> epoch) {
        entry(partition).delivered(to, following, epoch, polls);
    }

    /** The application polls again, which says that it has finished with what it was given. */
    public synchronized void finished() {
        polls++;
        if (confirmedSinceLastPoll) {
            confirmedSinceLastPoll = false;
            partitions.entrySet().removeIf(it -> settle(it.getKey(), it.getValue()));
        }
    }

    public synchronized boolean mayTakeBack(TopicPartition partition, long from) {
        return entry(partition).mayTakeBack(from);
    }

    /** The delivered records from this one on were not handled, and are held again. */
    public synchronized void takeBack(TopicPartition partition, long from) {
        entry(partition).takeBack(from);
    }

    /** Takes -1 for a seek to the beginning, and {@link Long#MAX_VALUE} for one to the end. */
    public synchronized void sought(TopicPartition partition, long offset) {
        entry(partition).sought(offset, polls);
    }

    /** The watchdog has sought the client past late work that it has committed. Finished records are still skipped. */
    synchronized void startsAt(TopicPartition partition, long offset) {
        FinishedRecords finished = entry(partition).finished;
        sought(partition, offset);
        entry(partition).finished = finished;
    }

    /** The client has been sought, and the application's next record is still the same. */
    public synchronized void clientMoved(TopicPartition partition, long offset) {
        entry(partition).clientMoved(offset);
    }

    /** The client has told its position, which is the application's too unless that is known. */
    public synchronized void clientIsAt(TopicPartition partition, long offset) {
        entry(partition).clientIsAt(offset);
    }

    /** Returns the application's position if it is not the client's own. */
    public synchronized @Nullable OffsetAndMetadata position(TopicPartition partition) {
        PartitionOffsets entry = partitions.get(partition);
        return entry != null ? entry.position() : null;
    }

    /** Returns where the client must stand if it is to auto-commit in the middle of the application's work. */
    public synchronized Map<TopicPartition, Long> firstUnfinished() {
        return collect(
                entry -> entry.firstUnfinished(polls) != PartitionOffsets.NONE ? entry.firstUnfinished(polls) : null);
    }

    /** Returns the positions that the client cannot be left to commit. Those of taken partitions are among them. */
    synchronized Map<TopicPartition, OffsetAndMetadata> positionsUnknownToTheClient() {
        return collect(PartitionOffsets::position);
    }

    /** Decides a commit of the application's, and counts it as sent. */
    synchronized Commit prepare(Map<TopicPartition, OffsetAndMetadata> requested, boolean arePositions) {
        hasCommitted = true;
        Map<TopicPartition, OffsetAndMetadata> offsets = requested;
        Set<TopicPartition> leftOut = Set.of();
        for (Map.Entry<TopicPartition, OffsetAndMetadata> request : requested.entrySet()) {
            PartitionOffsets entry = find(request.getKey());
            OffsetAndMetadata asked = request.getValue();
            OffsetAndMetadata allowed = entry != null ? entry.allow(asked, arePositions) : asked;
            if (!asked.equals(allowed)) {
                if (offsets == requested) {
                    offsets = new HashMap<>(requested);
                    leftOut = new HashSet<>();
                }
                if (offsets.compute(request.getKey(), (same, before) -> allowed) == null) {
                    leftOut.add(request.getKey());
                    anyLate = true;
                }
            }
        }
        return new Commit(offsets, leftOut);
    }

    /** Asks or changes one partition's entry, for the committers and {@link RememberedWork}. */
    synchronized <T extends @Nullable Object> T with(TopicPartition partition, Function<PartitionOffsets, T> action) {
        return action.apply(entry(partition));
    }

    /** Counts a commit of the client's own positions as sent, and returns what is known of them. */
    public synchronized Commit preparePositions() {
        settled.partitions().forEach(this::entry);
        return prepare(
                collect(entry -> entry.next() != PartitionOffsets.NONE ? new OffsetAndMetadata(entry.next()) : null),
                true);
    }

    synchronized void confirmed(Map<TopicPartition, OffsetAndMetadata> offsets) {
        confirmedSinceLastPoll = true;
        offsets.forEach((partition, offset) -> {
            PartitionOffsets entry = find(partition);
            if (entry != null) {
                entry.confirmed(offset);
            }
        });
    }

    /** The group did not take these offsets, and may yet. */
    synchronized void refused(Map<TopicPartition, OffsetAndMetadata> offsets) {
        offsets.forEach((partition, offset) -> entry(partition).refused(offset));
    }

    /** Returns the refused offsets that have not been committed since. */
    synchronized Map<TopicPartition, OffsetAndMetadata> pending() {
        return collect(PartitionOffsets::pending);
    }

    synchronized void dropPending() {
        partitions.values().forEach(PartitionOffsets::dropRefused);
    }

    /** Whether a rebalance has taken any of these partitions, and the application has not heard of it yet. */
    synchronized boolean anyTakenUnannounced(Collection<TopicPartition> among) {
        return among.stream().map(partitions::get).anyMatch(entry -> entry != null && entry.isTakenUnannounced());
    }

    /** The application is told that its commit failed, so that commit must not land later. */
    synchronized void dropLate(Collection<TopicPartition> among) {
        among.forEach(partition -> entry(partition).dropLate());
    }

    /** Returns, once, the work of an earlier ownership for the partitions that are back. */
    Map<TopicPartition, Late> takeLate() {
        if (!anyLate) {
            return Map.of();
        }
        synchronized (this) {
            Map<TopicPartition, Late> late = collect(PartitionOffsets::takeLate);
            anyLate = false;
            return late;
        }
    }

    /** Returns those of the partitions that were fetched and are not known to have an offset in the group. */
    synchronized Map<TopicPartition, Start> withoutStartOffset(Collection<TopicPartition> among) {
        Map<TopicPartition, Start> starts = Map.of();
        for (TopicPartition partition : among) {
            PartitionOffsets entry = partitions.get(partition);
            Start start = entry != null ? entry.startWithoutOffset() : null;
            if (start != null) {
                starts = starts.isEmpty() ? new HashMap<>() : starts;
                starts.put(partition, start);
            }
        }
        return starts;
    }

    synchronized void startOffsetIs(TopicPartition partition, StartOffset known) {
        entry(partition).startOffset(known);
    }

    /** Whether the application has ever asked this consumer to commit. */
    synchronized boolean hasCommitted() {
        return hasCommitted;
    }

    /** The application is about to hear that these partitions are its own. */
    public synchronized void assigned(Collection<TopicPartition> assigned) {
        for (TopicPartition partition : assigned) {
            PartitionOffsets entry = partitions.get(partition);
            if (entry != null) {
                entry.assigned();
                anyLate |= entry.hasLate();
            }
        }
    }

    /** A rebalance has taken the partition in the middle of the application's work, which goes on. */
    public synchronized void taken(TopicPartition partition) {
        entry(partition).taken();
    }

    /** The application has heard that these partitions are no longer its own. */
    public synchronized void revoked(Collection<TopicPartition> revoked) {
        for (TopicPartition partition : revoked) {
            settled.remove(partition);
            partitions.computeIfPresent(partition, (same, entry) -> {
                entry.endOwnership();
                return entry.bearsOnLaterCommits() ? entry : null;
            });
        }
    }

    /**
     * Like {@link #revoked}, but others have worked on the partitions since, and a broker takes a member's commit for
     * any partition. That goes for earlier revocations too: one can wait for the very call that costs the membership.
     */
    public synchronized void lost(Collection<TopicPartition> lost) {
        revoked(lost);
        partitions.values().forEach(PartitionOffsets::memberLost);
    }

    /** The consumer has unsubscribed or closed. */
    public synchronized void left() {
        revoked(List.copyOf(partitions.keySet()));
        revoked(settled.partitions());
    }

    /** How many offsets were delivered and not committed. */
    public synchronized long uncommitted() {
        return partitions.values().stream()
                .mapToLong(PartitionOffsets::uncommitted)
                .sum();
    }

    private PartitionOffsets entry(TopicPartition partition) {
        PartitionOffsets entry = find(partition);
        return entry != null ? entry : partitions.computeIfAbsent(partition, absent -> new PartitionOffsets());
    }

    /** Returns the partition's entry for a change, if it has one. */
    private @Nullable PartitionOffsets find(TopicPartition partition) {
        PartitionOffsets entry = partitions.get(partition);
        long offset = entry == null ? settled.remove(partition) : CompactOffsets.NONE;
        if (offset != CompactOffsets.NONE) {
            entry = PartitionOffsets.settledAt(offset);
            partitions.put(partition, entry);
        }
        return entry;
    }

    private boolean settle(TopicPartition partition, PartitionOffsets entry) {
        boolean isSettled = entry.isSettled();
        if (isSettled) {
            settled.put(partition, entry.next());
        }
        return isSettled;
    }

    /** Asks or changes each entry that is not settled, and returns the answers that are not null. */
    synchronized <T> Map<TopicPartition, T> collect(Function<PartitionOffsets, @Nullable T> read) {
        Map<TopicPartition, T> values = new HashMap<>();
        partitions.forEach((partition, entry) -> {
            T value = read.apply(entry);
            if (value != null) {
                values.put(partition, value);
            }
        });
        return values;
    }
}
