package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.dispatch.PausedPolls;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Calls;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** A client that the container and the watchdog take turns with. The package's description has the locking rule. */
public final class SharedClient<K, V> implements InvocationHandler {

    /** Long enough for a rebalance to get its answers, short enough that the container hardly waits. */
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(20);

    /** What the shared client needs from its surroundings. */
    public interface Host {
        /** Whether the running call has records of a partition that matches. Asked on the container's thread. */
        boolean isWorkingOn(Predicate<TopicPartition> partitions);

        /** A commit for a partition that was taken has been left out. */
        void commitBarred();
    }

    private final Consumer<K, V> client;
    private final Host host;
    private final ReentrantLock lock = new ReentrantLock(true);
    private final PausedPolls<K, V> pausedPolls;
    private final Handover handover = new Handover();
    private final @Nullable Checkpoint checkpoint;

    /** At most the asynchronous commits that the container made and has had no answer to. */
    private final Queue<Runnable> commitCallbacks = new ArrayDeque<>();

    private boolean watchdogsTurn;
    private boolean wakeupOwed;
    private boolean closed;
    private final AtomicLong containerPolls = new AtomicLong();
    private @Nullable RuntimeException failure;
    private @Nullable ConsumerGroupMetadata memberBefore;

    public SharedClient(Consumer<K, V> client, ClientSettings settings, Host host) {
        this.client = client;
        this.host = host;
        this.pausedPolls = new PausedPolls<>(client, settings);
        this.checkpoint = settings.autoCommit() ? new Checkpoint(client) : null;
    }

    /** Returns the client as the container's thread must use it. */
    public Consumer<K, V> forContainer() {
        return Calls.consumerProxy(this);
    }

    /** Identifies the gap in progress: it changes whenever the container polls. */
    long gapNumber() {
        return containerPolls.get();
    }

    /** The watchdog's turn. Returns whether the client's clock was restarted. */
    boolean pollFor(long gapNumber) {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            if (closed || gapNumber != containerPolls.get()) {
                return false;
            }
            watchdogsTurn = true;
            if (memberBefore == null) {
                memberBefore = client.groupMetadata();
            }
            if (checkpoint != null) {
                checkpoint.standBack();
            }
            pausedPolls.poll(POLL_TIMEOUT, this::giveBack);
            return true;
        } catch (WakeupException wakeup) {
            wakeupOwed = true;
            return false;
        } catch (RuntimeException e) {
            failure = failure != null ? failure : e;
            return false;
        } finally {
            watchdogsTurn = false;
            lock.unlock();
        }
    }

    private void giveBack(ConsumerRecords<K, V> strays) {
        for (TopicPartition partition : strays.partitions()) {
            strays.records(partition).stream().findFirst().ifPresent(first -> client.seek(partition, first.offset()));
        }
    }

    /** Takes a rebalance callback. Returns true if it is put off, and {@code container} is to have it later. */
    public boolean putsOff(
            PartitionsChanged.Change change,
            Collection<TopicPartition> partitions,
            ConsumerRebalanceListener container) {
        if (change == PartitionsChanged.Change.ASSIGNED) {
            if (watchdogsTurn) {
                handover.given(partitions, container);
                pausedPolls.assigned(partitions);
            } else {
                handover.unbar(partitions);
            }
            return watchdogsTurn;
        }
        for (TopicPartition partition : partitions) {
            if (watchdogsTurn) {
                handover.taken(partition, positionOrNull(partition), container);
            }
            if (checkpoint != null) {
                checkpoint.forget(partition);
            }
        }
        return watchdogsTurn;
    }

    private @Nullable Long positionOrNull(TopicPartition partition) {
        try {
            return client.position(partition, POLL_TIMEOUT);
        } catch (KafkaException | IllegalStateException none) {
            wakeupOwed |= none instanceof WakeupException;
            return null;
        }
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] args) throws Throwable {
        String name = method.getName();
        if (name.equals("wakeup") || name.equals("metrics") || method.getDeclaringClass() == Object.class) {
            return Calls.forward(client, method, args);
        }
        lock.lock();
        try {
            if (!watchdogsTurn) {
                takeOver();
            }
            return call(name, method, args != null ? args.clone() : new Object[0]);
        } finally {
            lock.unlock();
        }
    }

    /** Leaves the client as if the watchdog had never touched it. */
    private void takeOver() {
        if (closed) {
            return;
        }
        pausedPolls.resume();
        if (checkpoint != null) {
            checkpoint.restore();
        }
        if (wakeupOwed) {
            wakeupOwed = false;
            client.wakeup();
        }
    }

    @SuppressWarnings("unchecked")
    private @Nullable Object call(String name, Method method, Object[] args) throws Throwable {
        switch (name) {
            case "poll" -> {
                return poll((Duration) args[0]);
            }
            case "commitSync", "commitAsync" -> {
                runCommitCallbacks();
                Arrays.setAll(args, i -> commitArgument(args[i]));
            }
            case "groupMetadata" -> {
                // The old generation makes the broker refuse the running call's transaction.
                if (memberBefore != null && host.isWorkingOn(handover::wasTaken)) {
                    return memberBefore;
                }
            }
            case "position" -> {
                Long position = handover.lastPosition((TopicPartition) args[0]);
                if (position != null) {
                    return position;
                }
            }
            case "seek" -> {
                if (handover.wasTaken((TopicPartition) args[0])) {
                    return null;
                }
            }
            case "pause", "resume", "seekToBeginning", "seekToEnd" -> {
                Collection<TopicPartition> asked = (Collection<TopicPartition>) args[0];
                List<TopicPartition> kept =
                        asked.stream().filter(it -> !handover.wasTaken(it)).toList();
                if (kept.isEmpty() && !asked.isEmpty()) {
                    return null;
                }
                args[0] = kept;
            }
            case "unsubscribe", "close" -> {
                return leave(name, method, args);
            }
            default -> {}
        }
        return Calls.forward(client, method, args);
    }

    private ConsumerRecords<K, V> poll(Duration timeout) {
        containerPolls.incrementAndGet();
        catchUp();
        RuntimeException failed = failure;
        if (failed != null) {
            failure = null;
            throw failed;
        }
        if (checkpoint != null) {
            checkpoint.polled(ConsumerRecords.empty());
        }
        ConsumerRecords<K, V> records = client.poll(timeout);
        if (checkpoint != null) {
            checkpoint.polled(records);
        }
        return records;
    }

    private @Nullable Object leave(String name, Method method, Object[] args) throws Throwable {
        containerPolls.incrementAndGet();
        try {
            catchUp();
        } finally {
            closed |= name.equals("close");
            Calls.forward(client, method, args);
        }
        return null;
    }

    /** Has the container told of all that happened in the watchdog's polls. Call it on the container's thread. */
    public void catchUp() {
        lock.lock();
        try {
            runCommitCallbacks();
            handover.tell();
            memberBefore = null;
        } finally {
            lock.unlock();
        }
    }

    private void runCommitCallbacks() {
        for (Runnable callback = commitCallbacks.poll(); callback != null; callback = commitCallbacks.poll()) {
            callback.run();
        }
    }

    @SuppressWarnings("unchecked")
    private @Nullable Object commitArgument(@Nullable Object argument) {
        if (argument instanceof OffsetCommitCallback callback) {
            return (OffsetCommitCallback) (offsets, exception) -> {
                if (watchdogsTurn) {
                    commitCallbacks.add(() -> callback.onComplete(offsets, exception));
                } else {
                    callback.onComplete(offsets, exception);
                }
            };
        }
        if (argument instanceof Map<?, ?> offsets) {
            Map<TopicPartition, OffsetAndMetadata> allowed =
                    new HashMap<>((Map<TopicPartition, OffsetAndMetadata>) offsets);
            if (allowed.keySet().removeIf(handover::isBarred)) {
                host.commitBarred();
            }
            return allowed;
        }
        return argument;
    }
}
