package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.registry.Meters;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.settings.Traits;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;

/** A container's consumer over a {@link FakeClient}, on a clock that the test moves. */
final class Rig implements AutoCloseable {

    final AtomicLong clock = new AtomicLong();
    final FakeClient client;
    final Consumer<String, String> consumer;
    CommitCaller commitCaller = CommitCaller.CONTAINER;

    private final ConsumerRegistry registry;

    Rig() {
        this(1, false, RebalanceCallbacks.NOBODY, event -> {});
    }

    Rig(
            long seed,
            boolean autoCommit,
            ConsumerRebalanceListener listener,
            java.util.function.Consumer<WatchdogEvent> events) {
        registry = new ConsumerRegistry(
                new SettingsByListener(SettingsBlock.NONE, Map.of()), clock::get, Meters.NONE, events);
        client = new FakeClient(seed, autoCommit, clock);
        consumer = ConsumerProxy.around(client.asConsumer(), Map::of);
        consumer.subscribe(List.of("orders"), listener);
    }

    ConsumerMonitor bind(boolean batchListener, Map<String, Object> config) {
        return registry.bind(
                ConsumerProxy.behind(consumer::metrics).proxy(),
                owner(true, batchListener, () -> commitCaller),
                ClientSettings.from(config));
    }

    /** Monitoring that only reports the name of each call. */
    static ConsumerObserver observer(java.util.function.Consumer<String> calls) {
        return (ConsumerObserver) Proxy.newProxyInstance(
                Rig.class.getClassLoader(), new Class<?>[] {ConsumerObserver.class}, (proxy, method, args) -> {
                    calls.accept(method.getName());
                    return null;
                });
    }

    static Owner owner(boolean container, boolean batchListener, Supplier<CommitCaller> caller) {
        return new Owner() {
            @Override
            public CommitCaller commitCaller() {
                return caller.get();
            }

            @Override
            public String listener() {
                return "model";
            }

            @Override
            public boolean commitsByItself() {
                return container;
            }

            /** Nobody asks a rig's container to pause. In a loop, every pause is the application's own. */
            @Override
            public boolean isPauseRequested(TopicPartition partition) {
                return !container;
            }

            @Override
            public Traits traits() {
                return new Traits(
                        container, batchListener, batchListener ? "a batch listener" : null, false, null, null);
            }
        };
    }

    @Override
    public void close() {
        registry.close();
    }
}
