package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.client.PausedPolls;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** A client that the container and the watchdog take turns with. The package's description has the locking rule. */
public final class SharedClient<K, V> {

    /** Long enough for a rebalance to get its answers, short enough that the container hardly waits. */
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);

    /** The calls that never throw a {@link WakeupException}. */
    private static final Set<String> NEVER_WOKEN =
            Set.of("assignment", "subscription", "paused", "pause", "resume", "seek", "groupMetadata", "commitAsync");

    /** What the shared client needs from its surroundings. */
    public interface Host {
        /** Whether the running call has records of a partition that matches. Asked on the container's thread. */
        boolean isWorkingOn(Predicate<TopicPartition> partitions);

        /** A commit for a partition that was taken has been left out. */
        void commitBarred();

        /** Whether the container's assigned callback commits the position of a partition that has no offset yet. */
        boolean commitsOnAssignment();
    }

    private final Consumer<K, V> client;
    private final Lock lock;
    private final ClientSettings settings;
    private final PausedPolls<K, V> pausedPolls;
    private final DeferredRebalance deferred = new DeferredRebalance();
    private final LostPartitionFilter lostPartitions;
    private final @Nullable Checkpoint checkpoint;
    private final @Nullable Anchors anchors;
    private final AtomicLong gapNumber = new AtomicLong();

    /** At most the asynchronous commits that the container made and has had no answer to. */
    private final Queue<Runnable> commitCallbacks = new ArrayDeque<>();

    private boolean watchdogsTurn;
    private boolean wakeupOwed;
    private boolean left;
    private @Nullable KafkaException failure;

    public SharedClient(Consumer<K, V> client, ClientSettings settings, Host host) {
        // Fair, or a listener that calls its consumer in a loop could keep the watchdog out.
        this(client, settings, host, new ReentrantLock(true));
    }

    SharedClient(Consumer<K, V> client, ClientSettings settings, Host host, Lock lock) {
        this.client = client;
        this.lock = lock;
        this.settings = settings;
        this.pausedPolls = new PausedPolls<>(client, settings);
        this.lostPartitions = new LostPartitionFilter(client, deferred, host);
        this.checkpoint = settings.autoCommit() ? new Checkpoint(client) : null;
        this.anchors = host.commitsOnAssignment() ? new Anchors(client) : null;
    }

    /** Returns the client as the container's thread must use it. */
    public Consumer<K, V> forContainer() {
        return Calls.consumerProxy((proxy, method, args) -> invoke(method, args));
    }

    /** Identifies the gap in progress. */
    long gapNumber() {
        return gapNumber.get();
    }

    ClientSettings settings() {
        return settings;
    }

    /**
     * The watchdog's turn: one poll, unless that gap is over or a poll is no longer {@code wanted}.
     *
     * @param polled runs if the client's clock was restarted
     * @return whether to come again
     */
    boolean takeTurn(long gap, BooleanSupplier wanted, Runnable polled) throws InterruptedException {
        lock.lockInterruptibly();
        try {
            if (left || gap != gapNumber.get() || !wanted.getAsBoolean()) {
                return false;
            }
            watchdogsTurn = true;
            // A pending wakeup ends a poll before it has begun.
            if (pollPaused() || (wakeupOwed && pollPaused())) {
                polled.run();
                commitAnchors();
            }
            return true;
        } finally {
            watchdogsTurn = false;
            lock.unlock();
        }
    }

    /** Returns whether the client's clock was restarted, which a poll does before it can fail. */
    private boolean pollPaused() {
        try {
            deferred.begin(client::groupMetadata);
            if (checkpoint != null) {
                checkpoint.standBack(POLL_TIMEOUT);
            }
            pausedPolls.poll(POLL_TIMEOUT, this::giveBack);
            return true;
        } catch (WakeupException wakeup) {
            wakeupOwed = true;
            return false;
        } catch (TimeoutException | InterruptException notPolled) {
            return false;
        } catch (InvalidOffsetException noPosition) {
            // The assigned callback that was put off may seek. If not, the container's own poll throws this again.
            return true;
        } catch (KafkaException e) {
            failure = failure != null ? failure : e;
            return true;
        } catch (RuntimeException ownFault) {
            FaultGuard.note(ownFault);
            return false;
        }
    }

    private void commitAnchors() {
        try {
            if (anchors != null) {
                anchors.commit();
            }
        } catch (WakeupException wakeup) {
            wakeupOwed = true;
        }
    }

    private void giveBack(ConsumerRecords<K, V> strays) {
        for (TopicPartition partition : strays.partitions()) {
            strays.records(partition).stream().findFirst().ifPresent(first -> client.seek(partition, first.offset()));
        }
    }

    /**
     * Takes a rebalance callback, on whichever thread is inside the client. Returns true if it is put off, and
     * {@code container} is to have it later.
     */
    public boolean putsOff(
            PartitionsChanged.Change change,
            Collection<TopicPartition> partitions,
            ConsumerRebalanceListener container) {
        if (change == PartitionsChanged.Change.ASSIGNED) {
            if (watchdogsTurn) {
                deferred.given(partitions, container);
                pausedPolls.assigned(partitions);
                if (anchors != null) {
                    anchors.want(partitions);
                }
            } else {
                deferred.unbar(partitions);
            }
            return watchdogsTurn;
        }
        for (TopicPartition partition : partitions) {
            if (watchdogsTurn) {
                deferred.taken(partition, positionOrNull(partition), container);
            }
            if (checkpoint != null) {
                checkpoint.forget(partition);
            }
        }
        return watchdogsTurn;
    }

    private @Nullable Long positionOrNull(TopicPartition partition) {
        try {
            return client.position(partition, Duration.ZERO);
        } catch (KafkaException | IllegalStateException none) {
            wakeupOwed |= none instanceof WakeupException;
            return null;
        }
    }

    /** Ends the gap, and has the container told of all that happened in it. Call it as the container's poll begins. */
    public void catchUp() {
        lock.lock();
        try {
            gapNumber.incrementAndGet();
            left = false;
            takeOver();
            if (wakeupOwed) {
                // Here, as the client would, and not in the middle of a callback.
                wakeupOwed = false;
                throw new WakeupException();
            }
            tell();
            KafkaException failed = failure;
            failure = null;
            if (failed != null) {
                throw failed;
            }
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Object invoke(Method method, Object @Nullable [] args) throws Throwable {
        String name = method.getName();
        if (name.equals("wakeup") || name.equals("metrics") || method.getDeclaringClass() == Object.class) {
            return Calls.forward(client, method, args);
        }
        lock.lock();
        try {
            takeOver();
            if (name.equals("unsubscribe") || name.equals("close")) {
                return leave(method, args);
            }
            if (wakeupOwed && !NEVER_WOKEN.contains(name)) {
                wakeupOwed = false;
                client.wakeup();
            }
            return call(method, args != null ? args.clone() : new Object[0]);
        } finally {
            lock.unlock();
        }
    }

    /** Leaves the client as if the watchdog had never touched it. */
    private void takeOver() {
        if (checkpoint != null) {
            checkpoint.restore();
        }
        pausedPolls.resume();
    }

    @SuppressWarnings("unchecked")
    private @Nullable Object call(Method method, Object[] args) throws Throwable {
        switch (method.getName()) {
            case "poll" -> {
                return poll((Duration) args[0]);
            }
            case "commitSync", "commitAsync" -> {
                runCommitCallbacks();
                Arrays.setAll(args, i -> args[i] instanceof OffsetCommitCallback it ? offTheWatchdog(it) : args[i]);
            }
            case "seek" -> aboutToSeek(List.of((TopicPartition) args[0]));
            case "seekToBeginning", "seekToEnd" -> {
                Collection<TopicPartition> partitions = (Collection<TopicPartition>) args[0];
                aboutToSeek(partitions.isEmpty() ? client.assignment() : partitions);
            }
            case "assign" -> deferred.unbar((Collection<TopicPartition>) args[0]);
            default -> {}
        }
        return lostPartitions.call(method, args);
    }

    private ConsumerRecords<K, V> poll(Duration timeout) {
        // Only a poll on the way out comes without a catch-up.
        tell();
        if (checkpoint == null) {
            return client.poll(timeout);
        }
        checkpoint.polling();
        ConsumerRecords<K, V> records = client.poll(timeout);
        checkpoint.polled(records);
        return records;
    }

    private void aboutToSeek(Collection<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            if (checkpoint != null && !deferred.wasTaken(partition)) {
                checkpoint.leaving(partition, positionOrNull(partition));
            }
        }
    }

    private @Nullable Object leave(Method method, Object @Nullable [] args) throws Throwable {
        if (!left) {
            left = true;
            // A container that meets an exception here never closes its consumer.
            FaultGuard.run(this::tellDespiteAWakeup);
        }
        return Calls.forward(client, method, args);
    }

    private void tellDespiteAWakeup() {
        try {
            tell();
        } catch (WakeupException stopping) {
            tell();
        }
    }

    private void tell() {
        runCommitCallbacks();
        deferred.tell();
        if (anchors != null) {
            anchors.clear();
        }
    }

    private void runCommitCallbacks() {
        for (Runnable callback = commitCallbacks.poll(); callback != null; callback = commitCallbacks.poll()) {
            callback.run();
        }
    }

    private OffsetCommitCallback offTheWatchdog(OffsetCommitCallback callback) {
        return (offsets, exception) -> {
            if (watchdogsTurn) {
                commitCallbacks.add(() -> callback.onComplete(offsets, exception));
            } else {
                callback.onComplete(offsets, exception);
            }
        };
    }
}
