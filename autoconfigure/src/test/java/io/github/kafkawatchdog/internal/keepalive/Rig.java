package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** A shared {@link FakeClient}, with a container that notes its rebalance callbacks. */
final class Rig implements SharedClient.Host {

    final FakeClient client = new FakeClient();
    final SharedClient<String, String> shared;
    final Consumer<String, String> container;
    final List<String> heard = new ArrayList<>();
    BiConsumer<Change, Collection<TopicPartition>> inCallback = (change, partitions) -> {};
    TopicPartition inHand = FakeClient.P0;
    int barredCommits;

    Rig(Map<String, Object> config) {
        this(config, new ReentrantLock());
    }

    Rig(Map<String, Object> config, Lock lock) {
        Map<String, Object> all = new HashMap<>(Map.of("group.id", "group", "enable.auto.commit", false));
        all.putAll(config);
        shared = new SharedClient<>(client.consumer(), ClientSettings.from(all), this, lock);
        container = shared.forContainer();
        client.listener = listener((change, partitions) -> {
            if (!shared.putsOff(change, partitions, listener(this::hear))) {
                hear(change, partitions);
            }
        });
    }

    static Map<TopicPartition, OffsetAndMetadata> offsets(long offset, TopicPartition... partitions) {
        return Stream.of(partitions).collect(Collectors.toMap(it -> it, it -> new OffsetAndMetadata(offset)));
    }

    void containerPolls() {
        shared.catchUp();
        container.poll(Duration.ZERO);
    }

    /** Returns whether the client's clock was restarted. */
    boolean watchdogPolls(Runnable... inPoll) throws InterruptedException {
        client.inPolls.addAll(List.of(inPoll));
        AtomicBoolean polled = new AtomicBoolean();
        shared.takeTurn(shared.gapNumber(), () -> true, () -> polled.set(true));
        return polled.get();
    }

    @Override
    public boolean isWorkingOn(Predicate<TopicPartition> partitions) {
        return partitions.test(inHand);
    }

    @Override
    public void commitBarred() {
        barredCommits++;
    }

    @Override
    public boolean commitsOnAssignment() {
        return false;
    }

    private void hear(Change change, Collection<TopicPartition> partitions) {
        heard.add(change.name() + " " + partitions);
        inCallback.accept(change, partitions);
    }

    private static ConsumerRebalanceListener listener(BiConsumer<Change, Collection<TopicPartition>> target) {
        return new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                target.accept(Change.ASSIGNED, partitions);
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                target.accept(Change.REVOKED, partitions);
            }

            @Override
            public void onPartitionsLost(Collection<TopicPartition> partitions) {
                target.accept(Change.LOST, partitions);
            }
        };
    }
}
