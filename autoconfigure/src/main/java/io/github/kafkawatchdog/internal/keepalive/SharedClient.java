package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.client.PausedPolls;
import io.github.kafkawatchdog.internal.client.Positions;
import io.github.kafkawatchdog.internal.client.Wakeups;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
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

        /**
         * Does for new partitions what the container's assigned callback would commit, and returns false if it is worth
         * another try. Called on the watchdog's thread.
         */
        boolean commitFirstPositions(Set<TopicPartition> assigned);

        /** Commits finished work that the group has refused so far. Called on the watchdog's thread. */
        void beforeRevocation();
    }

    private final Consumer<K, V> client;
    private final Lock lock;
    private final ClientSettings settings;
    private final PausedPolls<K, V> pausedPolls;
    private final DeferredRebalance deferred = new DeferredRebalance();
    private final LostPartitionFilter lostPartitions;
    private final @Nullable Checkpoint checkpoint;
    private final OffsetTracker offsets;
    private final Host host;
    private final SingleCaller caller;
    private final AtomicLong gapNumber = new AtomicLong();

    /** At most the asynchronous commits that the container made and has had no answer to. */
    private final Queue<Runnable> commitCallbacks = new ArrayDeque<>();

    /** Assigned during the running call, and not known to have an offset yet. */
    private final Set<TopicPartition> withoutFirstPosition = new HashSet<>();

    private boolean watchdogsTurn;

    private boolean wakeupOwed;
    private boolean left;
    private @Nullable KafkaException failure;

    public SharedClient(Consumer<K, V> client, ClientSettings settings, OffsetTracker offsets, Host host) {
        // Fair, or a listener that calls its consumer in a loop could keep the watchdog out.
        this(client, settings, offsets, host, new ReentrantLock(true));
    }

    SharedClient(Consumer<K, V> client, ClientSettings settings, OffsetTracker offsets, Host host, Lock lock) {
        this.client = client;
        this.lock = lock;
        this.settings = settings;
        this.pausedPolls = new PausedPolls<>(client, settings);
        this.lostPartitions = new LostPartitionFilter(client, deferred, host);
        this.checkpoint = settings.autoCommit() ? new Checkpoint(client, offsets) : null;
        this.offsets = offsets;
        this.host = host;
        this.caller = new SingleCaller(client);
    }

    /** Returns the client as the container's thread must use it. */
    public Consumer<K, V> forContainer() {
        return Calls.consumerProxy((proxy, method, args) -> invoke(method, args));
    }

    /** Whether the client allows this call from any thread at any time. Such a call takes no lock. */
    public static boolean isThreadSafe(Method method) {
        String name = method.getName();
        return name.equals("wakeup") || name.equals("metrics") || method.getDeclaringClass() == Object.class;
    }

    /** Keeps the watchdog out until {@link #endCall}, over several calls to the client. */
    public void beginCall() {
        caller.enter();
        lock.lock();
    }

    public void endCall() {
        lock.unlock();
        caller.exit();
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
                commitFirstPositions();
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
                checkpoint.seekBack(POLL_TIMEOUT);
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

    private void commitFirstPositions() {
        withoutFirstPosition.retainAll(client.assignment());
        if (!withoutFirstPosition.isEmpty()
                && Wakeups.deferring(client, () -> host.commitFirstPositions(withoutFirstPosition))) {
            withoutFirstPosition.clear();
        }
    }

    private void giveBack(ConsumerRecords<K, V> unexpected) {
        for (TopicPartition partition : unexpected.partitions()) {
            unexpected.records(partition).stream()
                    .findFirst()
                    .ifPresent(first -> client.seek(partition, first.offset()));
        }
    }

    /**
     * Takes a rebalance callback, on whichever thread is inside the client. Returns true if it is put off, and
     * {@code container} is to have it later.
     */
    public boolean defer(
            PartitionsChanged.Change change,
            Collection<TopicPartition> partitions,
            ConsumerRebalanceListener container) {
        if (change == PartitionsChanged.Change.ASSIGNED) {
            if (watchdogsTurn) {
                deferred.given(partitions, container);
                pausedPolls.assigned(partitions);
                withoutFirstPosition.addAll(partitions);
            }
            return watchdogsTurn;
        }
        if (checkpoint != null) {
            checkpoint.forget(partitions);
        }
        if (watchdogsTurn) {
            if (change == PartitionsChanged.Change.REVOKED) {
                host.beforeRevocation();
            }
            partitions.stream().filter(it -> deferred.taken(it, container)).forEach(this::markTaken);
        }
        return watchdogsTurn;
    }

    private void markTaken(TopicPartition partition) {
        offsets.taken(partition);
        Long position = Wakeups.deferring(client, () -> Positions.ifKnown(client, partition));
        if (position != null) {
            offsets.clientIsAt(partition, position);
        }
    }

    /** Ends the gap, and has the container told of all that happened in it. Call it as the container's poll begins. */
    public void endGap() {
        lock.lock();
        try {
            gapNumber.incrementAndGet();
            left = false;
            restoreClient();
            if (wakeupOwed) {
                // Here, as the client would, and not in the middle of a callback.
                wakeupOwed = false;
                throw new WakeupException();
            }
            replayCallbacks();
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
        if (isThreadSafe(method)) {
            return Calls.forward(client, method, args);
        }
        lock.lock();
        try {
            restoreClient();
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
    private void restoreClient() {
        if (checkpoint != null) {
            checkpoint.restore();
        }
        pausedPolls.resume();
    }

    private @Nullable Object call(Method method, Object[] args) throws Throwable {
        switch (method.getName()) {
            // A poll on the way out is not preceded by endGap().
            case "poll" -> replayCallbacks();
            case "commitSync", "commitAsync" -> {
                runCommitCallbacks();
                Arrays.setAll(args, i -> args[i] instanceof OffsetCommitCallback it ? offTheWatchdog(it) : args[i]);
            }
            default -> {}
        }
        return lostPartitions.call(method, args);
    }

    private @Nullable Object leave(Method method, Object @Nullable [] args) throws Throwable {
        if (!left) {
            left = true;
            // A container that meets an exception here never closes its consumer.
            FaultGuard.run(this::replayCallbacksDespiteAWakeup);
        }
        return Calls.forward(client, method, args);
    }

    private void replayCallbacksDespiteAWakeup() {
        try {
            replayCallbacks();
        } catch (WakeupException stopping) {
            replayCallbacks();
        }
    }

    private void replayCallbacks() {
        runCommitCallbacks();
        deferred.replayCallbacks();
        withoutFirstPosition.clear();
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
