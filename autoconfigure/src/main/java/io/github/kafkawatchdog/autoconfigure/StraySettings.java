package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.kafka.listener.ListenerContainerRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Warns of settings that have no effect: a misspelt or misplaced key, or an override that matches no listener. */
final class StraySettings implements ApplicationListener<ContextRefreshedEvent> {

    /** Containers that no registry lists are known only once their threads have started. */
    private static final Duration TIME_TO_START = Duration.ofSeconds(2);

    private final ConfigurableApplicationContext context;
    private final ConsumerRegistry registry;

    StraySettings(ConfigurableApplicationContext context, ConsumerRegistry registry) {
        this.context = context;
        this.registry = registry;
    }

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (event.getApplicationContext() != context) {
            return;
        }
        FaultGuard.run(() -> StrayKeys.in(context.getEnvironment()).forEach(WatchdogLog::warn));
        Set<String> declared = new TreeSet<>();
        Stream.concat(
                        context.getBeansOfType(MessageListenerContainer.class, false, false).values().stream(),
                        context.getBeansOfType(ListenerContainerRegistry.class, false, false).values().stream()
                                .flatMap(registry -> registry.getListenerContainers().stream()))
                .forEach(container -> FaultGuard.run(() -> Stream.of(container.getListenerId(), container.getGroupId())
                        .filter(Objects::nonNull)
                        .forEach(declared::add)));
        if (registry.settingsByListener().anyEnabled()
                && !registry.settingsByListener().unmatchedBy(declared).isEmpty()) {
            registry.later(TIME_TO_START, () -> warnOfUnmatched(declared));
        }
    }

    private void warnOfUnmatched(Set<String> names) {
        registry.reports()
                .forEach(report ->
                        names.addAll(List.of(report.id().listener(), report.id().group())));
        registry.unwatched().forEach(container -> names.add(container.listener()));
        for (String name : registry.settingsByListener().unmatchedBy(names)) {
            WatchdogLog.warn(
                    KafkaWatchdogProperties.PREFIX + ".listeners." + name,
                    "Matches no listener id or group id so far, so it has no effect. Those known are " + names + ".");
        }
    }
}
