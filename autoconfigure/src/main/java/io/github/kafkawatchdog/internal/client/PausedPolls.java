package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** Polls the client without fetching, to restart its clock and answer rebalances. The pauses never show outside. */
public final class PausedPolls<K, V> {

    private final Consumer<K, V> client;
    private final boolean background;

    /** Paused by this class, and by nobody else since. */
    private final Set<TopicPartition> own = new HashSet<>();

    private boolean polling;

    public PausedPolls(Consumer<K, V> client, ClientSettings settings) {
        this.client = client;
        this.background = !settings.isClassic();
    }

    /** Anything that a poll returns after all, because a callback resumed a partition, goes to {@code unexpected}. */
    public void poll(Duration timeout, java.util.function.Consumer<ConsumerRecords<K, V>> unexpected) {
        polling = true;
        try {
            pause(client.assignment());
            if (background) {
                // With records in its buffer, this client skips every other poll's message to its background thread.
                unexpected.accept(client.poll(Duration.ZERO));
            }
            unexpected.accept(client.poll(timeout));
            if (background) {
                // That thread begins a revocation on such a message, and takes messages in order. A pause waits for its
                // turn,
                // so the next poll runs the callback of any revocation that the broker has announced.
                onAssigned(client.paused(), client::pause);
                unexpected.accept(client.poll(Duration.ZERO));
            }
        } finally {
            polling = false;
            resume();
        }
    }

    /** Runs a poll that fetches for all but these partitions. */
    public void pollExcept(Collection<TopicPartition> partitions, Runnable poll) {
        try {
            pause(partitions);
            poll.run();
        } finally {
            resume();
        }
    }

    /** Keeps partitions that arrive during a paused poll from being fetched. */
    public void assigned(Collection<TopicPartition> partitions) {
        if (polling) {
            pause(partitions);
        }
    }

    /** Resumes what this class paused. Does something outside a paused poll only if resuming failed there. */
    public void resume() {
        if (!own.isEmpty()) {
            onAssigned(own, client::resume);
            own.clear();
        }
    }

    /** Someone else has paused or resumed these partitions, so their state is now that caller's. */
    public void disown(Collection<TopicPartition> partitions) {
        partitions.forEach(own::remove);
    }

    public Set<TopicPartition> pausedByOthers() {
        Set<TopicPartition> paused = client.paused();
        return own.isEmpty()
                ? paused
                : paused.stream().filter(it -> !own.contains(it)).collect(Collectors.toSet());
    }

    private void pause(Collection<TopicPartition> partitions) {
        Set<TopicPartition> paused = client.paused();
        List<TopicPartition> running =
                partitions.stream().filter(it -> !paused.contains(it)).toList();
        if (!running.isEmpty()) {
            own.addAll(running);
            onAssigned(running, client::pause);
        }
    }

    /** Under {@code group.protocol=consumer}, a background thread can drop a revoked partition between two calls. */
    private void onAssigned(
            Collection<TopicPartition> partitions, java.util.function.Consumer<List<TopicPartition>> call) {
        List<TopicPartition> assigned =
                partitions.stream().filter(client.assignment()::contains).toList();
        try {
            call.accept(assigned);
        } catch (IllegalStateException e) {
            if (client.assignment().containsAll(assigned)) {
                throw e;
            }
            onAssigned(assigned, call);
        }
    }
}
