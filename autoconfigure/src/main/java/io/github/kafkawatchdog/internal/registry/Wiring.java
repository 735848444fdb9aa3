package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.diagnosis.ConsumerDiagnosis;
import io.github.kafkawatchdog.internal.diagnosis.SettingsCheck;
import io.github.kafkawatchdog.internal.monitor.Choices;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerCallRouter;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.internal.workers.WorkersOwner;
import io.github.kafkawatchdog.report.ConsumerId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides a new consumer's plan, and connects its proxy, its workers and its monitor. */
final class Wiring {

    private final SettingsByListener settingsByListener;
    private final ConsumerMonitor.Registry registry;
    private final Meters meters;
    private final Executor keepAliveThreads;
    private final Ticker ticker;

    /** By listener id: at most one entry for each listener that an operator has changed. */
    private final Map<String, Choices> choices = new ConcurrentHashMap<>();

    Wiring(
            SettingsByListener settingsByListener,
            ConsumerMonitor.Registry registry,
            Meters meters,
            Executor keepAliveThreads,
            Ticker ticker) {
        this.settingsByListener = settingsByListener;
        this.registry = registry;
        this.meters = meters;
        this.keepAliveThreads = keepAliveThreads;
        this.ticker = ticker;
    }

    /** Returns null if the settings turn the watchdog off for this consumer. */
    <K, V> @Nullable WatchedConsumer wire(ConsumerProxy<K, V> proxy, Owner owner, ClientSettings client) {
        List<String> names = owner.settingsNames(client.group());
        SettingsBlock configured = settingsByListener.of(names);
        if (!configured.isEnabled()) {
            return null;
        }
        // The mode decides the plan. The other choices are followed once the consumer is wired.
        Boolean observe = choices.getOrDefault(names.get(0), Choices.NONE).observe();
        SettingsBlock settings = observe != null ? configured.withObserve(observe) : configured;
        List<String> warnings = new ArrayList<>();
        Workers<K, V> workers = WorkersOwner.start(
                owner,
                proxy.consumer(),
                settings.resolve(client.interval(), new ArrayList<>()),
                client,
                ticker,
                warnings);
        try {
            WatchedConsumer.Parts parts = connect(
                    proxy, owner, client, workers != null ? settings : settings.withoutWorkers(), workers, warnings);
            warnings.forEach(warning -> WatchdogLog.warn(parts.monitor().id(), warning));
            WatchedConsumer consumer = new WatchedConsumer(
                    parts, choices, observe != null ? Choices.NONE.withObserve(observe) : Choices.NONE);
            consumer.followChoices();
            FaultGuard.run(() -> consumer.monitor.countWith(meters.open(consumer.monitor)));
            return consumer;
        } catch (RuntimeException | LinkageError e) {
            if (workers != null) {
                workers.close();
            }
            throw e;
        }
    }

    private <K, V> WatchedConsumer.Parts connect(
            ConsumerProxy<K, V> proxy,
            Owner owner,
            ClientSettings client,
            SettingsBlock settings,
            @Nullable Workers<K, V> workers,
            List<String> warnings) {
        Plan plan = Plan.of(settings.resolve(client.interval(), warnings), client, owner.traits(), warnings);
        warnings.addAll(SettingsCheck.atStart(plan));
        Function<Boolean, Plan> planByObserve = observe -> Plan.of(
                settings.withObserve(observe).resolve(client.interval(), new ArrayList<>()),
                client,
                owner.traits(),
                new ArrayList<>());

        ClientMetrics metrics = new ClientMetrics(proxy.client().metrics());
        ConsumerId id = new ConsumerId(owner.listener(), client.group(), metrics.clientId());
        ConsumerMonitor monitor =
                new ConsumerMonitor(id, plan, owner, metrics, new ConsumerDiagnosis(id, plan), registry, ticker);
        ConsumerContext context = new ConsumerContext(plan, owner, metrics, monitor.observer(), ticker);
        ConsumerCallRouter<K, V> router = null;
        if (workers != null) {
            monitor.start(proxy.bind(context, workers));
        } else {
            router = proxy.bind(context, planByObserve.apply(false), keepAliveThreads);
            monitor.start(router.view());
        }
        return new WatchedConsumer.Parts(
                monitor, router, owner, owner.settingsNames(client.group()), planByObserve, workers);
    }
}
