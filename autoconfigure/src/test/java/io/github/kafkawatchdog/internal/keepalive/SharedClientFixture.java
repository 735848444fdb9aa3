package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.offsets.Committer;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.internal.offsets.RememberedWork;
import io.github.kafkawatchdog.internal.proxy.RebalanceCallbacks;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.Traits;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** A shared {@link FakeClient}, with a container that notes its rebalance callbacks. */
final class SharedClientFixture implements SharedClient.Host {

    final FakeClient client = FakeClient.scripted(FakeClient.P0, FakeClient.P1);
    final OffsetTracker offsets = new OffsetTracker();
    final SharedClient<String, String> shared;
    final Consumer<String, String> container;
    final List<String> heard = new ArrayList<>();
    BiConsumer<Change, Collection<TopicPartition>> inCallback = (change, partitions) -> {};
    TopicPartition inHand = FakeClient.P0;
    int barredCommits;

    SharedClientFixture(Map<String, Object> config) {
        this(config, new ReentrantLock());
    }

    SharedClientFixture(Map<String, Object> config, Lock lock) {
        Map<String, Object> all = new HashMap<>(Map.of("group.id", "group", "enable.auto.commit", false));
        all.putAll(config);
        ClientSettings settings = ClientSettings.from(all);
        shared = new SharedClient<>(client.asConsumer(), settings, offsets, this, lock);
        Consumer<String, String> locked = shared.forContainer();
        Plan plan = Plan.of(
                SettingsBlock.NONE
                        .resolve(settings.interval(), new ArrayList<>())
                        .withoutKeepAlive(),
                settings,
                Traits.LOOP,
                new ArrayList<>());
        ConsumerObserver observer = Rig.observer(name -> barredCommits += name.equals("commitLeftOut") ? 1 : 0);
        ConsumerContext context =
                new ConsumerContext(plan, () -> "loop", new ClientMetrics(Map.of()), observer, () -> 0);
        Committer committer = new Committer(locked, offsets, new RememberedWork(locked, offsets, context), context);
        container = Calls.consumerProxy((proxy, method, args) -> route(locked, committer, method, args));
        client.listener = RebalanceCallbacks.listener((change, partitions) -> {
            if (!shared.defer(change, partitions, RebalanceCallbacks.listener(this::hear))) {
                hear(change, partitions);
            }
        });
    }

    /** As much of the proxy's routing as the offsets need. */
    @SuppressWarnings("unchecked")
    private Object route(Consumer<String, String> locked, Committer committer, Method method, Object[] args)
            throws Throwable {
        if (method.getName().equals("commitSync")) {
            shared.beginCall();
            try {
                committer.commitSync((Map<TopicPartition, OffsetAndMetadata>) args[0], null);
                return null;
            } finally {
                shared.endCall();
            }
        }
        OffsetAndMetadata tracked =
                method.getName().equals("position") ? offsets.position((TopicPartition) args[0]) : null;
        Object result = tracked != null ? (Object) tracked.offset() : Calls.forward(locked, method, args);
        switch (method.getName()) {
            case "seek" -> offsets.sought((TopicPartition) args[0], (Long) args[1]);
            case "seekToEnd" ->
                ((Collection<TopicPartition>) args[0]).forEach(it -> offsets.sought(it, Long.MAX_VALUE));
            case "assign" -> offsets.assigned((Collection<TopicPartition>) args[0]);
            case "poll" -> deliver((ConsumerRecords<String, String>) result);
            default -> {}
        }
        return result;
    }

    private void deliver(ConsumerRecords<String, String> records) {
        offsets.finished();
        for (TopicPartition partition : records.partitions()) {
            long from = records.records(partition).get(0).offset();
            long to = from + records.records(partition).size();
            offsets.fetched(partition, from, to, Optional.empty());
            offsets.delivered(partition, to, to, Optional.empty());
        }
    }

    static Map<TopicPartition, OffsetAndMetadata> offsets(long offset, TopicPartition... partitions) {
        return Stream.of(partitions).collect(Collectors.toMap(it -> it, it -> new OffsetAndMetadata(offset)));
    }

    void containerPolls() {
        shared.endGap();
        container.poll(Duration.ZERO);
    }

    /** Returns whether the client's clock was restarted. */
    boolean watchdogPolls(Runnable... inPoll) throws InterruptedException {
        client.oneInEachPoll.addAll(List.of(inPoll));
        AtomicBoolean polled = new AtomicBoolean();
        shared.takeTurn(shared.gapNumber(), () -> true, () -> polled.set(true));
        return polled.get();
    }

    @Override
    public boolean isWorkingOn(Predicate<TopicPartition> partitions) {
        return partitions.test(inHand);
    }

    @Override
    public boolean commitFirstPositions(Set<TopicPartition> assigned) {
        return true;
    }

    @Override
    public void beforeRevocation() {}

    private void hear(Change change, Collection<TopicPartition> partitions) {
        heard.add(change.name() + " " + partitions);
        if (change == Change.ASSIGNED) {
            offsets.assigned(partitions);
        }
        try {
            inCallback.accept(change, partitions);
        } finally {
            if (change != Change.ASSIGNED) {
                offsets.lost(partitions);
            }
        }
    }
}
