package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.support.Formats;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.jspecify.annotations.Nullable;

/** Notices a consumer that polls and gets nowhere. Bounded by the number of partitions that it owns. */
public final class Progress {

    private static final int ATTEMPTS = 3;

    /** How long polls must succeed before a refusal counts as over: the client does not meet it at every poll. */
    private static final long REFUSAL_OVER = Duration.ofSeconds(10).toNanos();

    /** A topic that may not be described is refused only at each refresh of the metadata: by default, every 5 minutes. */
    private static final long TOPIC_REFUSAL_OVER = Duration.ofMinutes(6).toNanos();

    /** The ways to get nowhere. */
    public enum Kind {
        /** The broker refuses a right. The subject names it, as {@code READ on topic orders}. */
        NOT_AUTHORIZED,
        /** The broker refuses the credentials. The subject is the exception's class. */
        NOT_AUTHENTICATED,
        /** A record cannot be deserialized. The subject is its partition and offset. */
        UNREADABLE,
        /** Every poll throws. The subject is the exception's class. */
        POLL_FAILS,
        /** One record is retried. The subject is its partition and offset. */
        RETRIED,
        /** Partitions stay paused. The subject lists them. */
        PAUSED
    }

    /** The same failure {@code count} times, from the tick {@code since} to the tick {@code lastAt}. */
    public record Stall(Kind kind, String subject, int count, long since, long lastAt) {

        static Stall after(@Nullable Stall before, Kind kind, String subject, long now) {
            return before == null
                    ? new Stall(kind, subject, 1, now, now)
                    : new Stall(kind, subject, before.count + 1, before.since, now);
        }
    }

    private final long patience;
    private final Map<TopicPartition, Long> pausedSince = new ConcurrentHashMap<>();
    private final Set<TopicPartition> nacked = ConcurrentHashMap.newKeySet();
    private final Map<TopicPartition, Stall> retries = new ConcurrentHashMap<>();
    private volatile @Nullable Stall failures;
    private volatile @Nullable Stall refusals;
    private @Nullable Long acceptedSince;
    private Set<String> refusedTopics = Set.of();

    /** Takes how long a consumer may get nowhere before it counts as stalled. */
    public Progress(Duration patience) {
        this.patience = patience.toNanos();
    }

    /** Takes the topics that the consumer has partitions of, which are asked for only after a refusal. */
    public void pollReturned(Supplier<Set<String>> assignedTopics, long now) {
        if (failures != null) {
            failures = null;
        }
        if (refusals != null) {
            acceptedSince = acceptedSince != null ? acceptedSince : now;
            boolean readsThem = assignedTopics.get().containsAll(refusedTopics);
            if (now - acceptedSince >= (readsThem ? Math.min(patience, REFUSAL_OVER) : TOPIC_REFUSAL_OVER)) {
                refusals = null;
            }
        }
    }

    /** Keeps the exception's class only: its message may quote a record. */
    public void pollThrew(RuntimeException exception, long now) {
        if (exception instanceof RecordDeserializationException bad) {
            failures = Stall.after(failures, Kind.UNREADABLE, bad.topicPartition() + "@" + bad.offset(), now);
        } else if (!refused(exception, now)) {
            failures =
                    Stall.after(failures, Kind.POLL_FAILS, exception.getClass().getName(), now);
        }
    }

    /** Takes note of the exception of a poll or a commit if it is the broker's refusal, and returns whether it is. */
    public boolean refused(Throwable exception, long now) {
        String type = exception.getClass().getSimpleName();
        if (exception instanceof TopicAuthorizationException topics) {
            String names = String.join(", ", new TreeSet<>(topics.unauthorizedTopics()));
            refusals = Stall.after(refusals, Kind.NOT_AUTHORIZED, "READ on topic " + names, now);
        } else if (exception instanceof GroupAuthorizationException group && group.groupId() != null) {
            refusals = Stall.after(refusals, Kind.NOT_AUTHORIZED, "READ on group " + group.groupId(), now);
        } else if (exception instanceof AuthorizationException) {
            refusals = Stall.after(refusals, Kind.NOT_AUTHORIZED, "READ on its group and topics", now);
        } else if (exception instanceof AuthenticationException) {
            refusals = Stall.after(refusals, Kind.NOT_AUTHENTICATED, type, now);
        } else {
            return false;
        }
        acceptedSince = null;
        refusedTopics =
                exception instanceof TopicAuthorizationException topics ? topics.unauthorizedTopics() : Set.of();
        return true;
    }

    /** The broker's latest refusal, unless polls have succeeded for a while since. */
    public @Nullable Stall refusal() {
        return refusals;
    }

    /** The record that was in hand is to come again. */
    public void retried(TopicPartition partition, long offset, long now) {
        String record = partition + "@" + offset;
        retries.compute(
                partition,
                (key, before) -> Stall.after(
                        before != null && before.subject.equals(record) ? before : null, Kind.RETRIED, record, now));
    }

    boolean isRetrying(TopicPartition partition, long offset) {
        Stall retry = retries.get(partition);
        return retry != null && retry.subject.equals(partition + "@" + offset);
    }

    /** Records of the partition went through with no seek. */
    public void advanced(TopicPartition partition) {
        retries.remove(partition);
    }

    /**
     * A commit on a paused partition shows that acks still arrive, and the container pauses all partitions for them. The
     * commit need not succeed: each ack wakes the consumer, which ends any commit that is slower than the acks.
     */
    public void acknowledged(Collection<TopicPartition> partitions, long now) {

        if (hasPauses() && partitions.stream().anyMatch(pausedSince::containsKey)) {
            pausedSince.replaceAll((partition, since) -> now);
        }
    }

    public void paused(Collection<TopicPartition> partitions, long now) {
        partitions.forEach(partition -> pausedSince.putIfAbsent(partition, now));
    }

    /** The pause of these partitions is the sleep that the listener asked for with {@code nack}. */
    public void pausedForNack(Collection<TopicPartition> partitions) {
        nacked.addAll(partitions);
    }

    public boolean isPausedForNack(TopicPartition partition) {
        return nacked.contains(partition);
    }

    public void resumed(Collection<TopicPartition> partitions) {
        partitions.forEach(pausedSince::remove);
        partitions.forEach(nacked::remove);
    }

    public boolean hasPauses() {
        return !pausedSince.isEmpty();
    }

    boolean hasUnwantedPause(Predicate<TopicPartition> wanted) {
        return hasPauses() && !pausedSince.keySet().stream().allMatch(wanted);
    }

    /** Under {@code group.protocol=consumer}, a partition can be paused after its revocation, and go unresumed. */
    public void stillPaused(Collection<TopicPartition> partitions) {
        pausedSince.keySet().retainAll(partitions);
        nacked.retainAll(partitions);
    }

    public void forget(Collection<TopicPartition> partitions) {
        resumed(partitions);
        partitions.forEach(retries::remove);
    }

    /** Restarts the clock of each pause that someone asked for, so that only the time after a resume counts. */
    public void excuse(Predicate<TopicPartition> wanted, long now) {
        pausedSince.replaceAll((partition, since) -> wanted.test(partition) ? now : since);
        // The sleep of a nack is part of the retry: a record that is always nacked stays one stall.
        for (TopicPartition partition : nacked) {
            retries.computeIfPresent(partition, (key, it) -> new Stall(it.kind, it.subject, it.count, it.since, now));
        }
    }

    /** Returns why the consumer is stalled, if it is. */
    public @Nullable Stall stall(long now) {
        Stall refused = refusals;
        if (refused != null) {
            return refused;
        }
        Stall failing = failures;
        if (failing != null && isLong(failing)) {
            return failing;
        }
        for (Stall retry : retries.values()) {
            if (isLong(retry) && now - retry.lastAt < patience) {
                return retry;
            }
        }
        return hasPauses() ? longPause(now) : null;
    }

    private @Nullable Stall longPause(long now) {
        List<TopicPartition> paused = new ArrayList<>();
        long longest = 0;
        for (Map.Entry<TopicPartition, Long> pause : pausedSince.entrySet()) {
            if (now - pause.getValue() >= patience) {
                paused.add(pause.getKey());
                longest = Math.max(longest, now - pause.getValue());
            }
        }
        return paused.isEmpty()
                ? null
                : new Stall(Kind.PAUSED, Formats.partitions(Formats.sorted(paused)), 1, now - longest, now);
    }

    boolean isLong(Stall stall) {
        return stall.count >= ATTEMPTS && stall.lastAt - stall.since >= patience;
    }
}
