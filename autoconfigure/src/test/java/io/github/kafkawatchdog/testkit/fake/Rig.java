package io.github.kafkawatchdog.testkit.fake;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerCallRouter;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.registry.Meters;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.settings.Traits;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;

/** A container's consumer over a {@link FakeClient}, on a clock that the test moves. */
public final class Rig implements AutoCloseable {

    public static final ConsumerRebalanceListener NOBODY = new ConsumerAwareRebalanceListener() {};

    public final AtomicLong clock = new AtomicLong();
    public final FakeClient client;
    public final Consumer<String, String> consumer;
    public CommitCaller commitCaller = CommitCaller.CONTAINER;

    private final ConsumerRegistry registry;

    public Rig() {
        this(1, false, NOBODY, event -> {});
    }

    public Rig(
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

    /** Binds without monitoring, with these settings. The list gets the text of each warning. */
    public ConsumerCallRouter<?, ?> bind(
            Owner owner, SettingsBlock block, Map<String, Object> config, List<String> warnings) {
        ClientSettings settings = ClientSettings.from(config);
        Plan plan = Plan.of(
                block.resolve(settings.interval(), new ArrayList<>()), settings, owner.traits(), new ArrayList<>());
        ConsumerObserver observer = (ConsumerObserver) Proxy.newProxyInstance(
                Rig.class.getClassLoader(), new Class<?>[] {ConsumerObserver.class}, (proxy, method, args) -> {
                    if (method.getName().equals("warning")) {
                        warnings.add((String) args[0]);
                    }
                    return null;
                });
        return ConsumerProxy.behind(consumer::metrics)
                .proxy()
                .bind(
                        new ConsumerContext(plan, owner, new ClientMetrics(Map.of()), observer, clock::get),
                        plan,
                        Runnable::run);
    }

    public ConsumerMonitor bind(boolean batchListener, Map<String, Object> config) {
        return registry.bind(
                ConsumerProxy.behind(consumer::metrics).proxy(),
                owner(true, batchListener, () -> commitCaller),
                ClientSettings.from(config));
    }

    /** Monitoring that only reports the name of each call. */
    public static ConsumerObserver observer(java.util.function.Consumer<String> calls) {
        return (ConsumerObserver) Proxy.newProxyInstance(
                Rig.class.getClassLoader(), new Class<?>[] {ConsumerObserver.class}, (proxy, method, args) -> {
                    calls.accept(method.getName());
                    return null;
                });
    }

    public static Owner owner(boolean container, boolean batchListener, Supplier<CommitCaller> caller) {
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
