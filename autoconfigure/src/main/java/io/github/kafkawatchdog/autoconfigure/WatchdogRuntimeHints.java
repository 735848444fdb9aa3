package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;

/** What a native image must keep: its proxies, the methods that they forward or look for, and two files. */
final class WatchdogRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        hints.proxies()
                .registerJdkProxy(Consumer.class)
                .registerJdkProxy(ConsumerFactory.class)
                .registerJdkProxy(ConsumerObserver.class);
        Stream.of(
                        Consumer.class,
                        ConsumerObserver.class,
                        ConsumerFactory.class,
                        ConsumerRecords.class,
                        AbstractMessageListenerContainer.class)
                .forEach(type -> hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS));
        // Workers copy what a container shows to its subclasses only.
        hints.reflection().registerType(AbstractMessageListenerContainer.class, MemberCategory.INVOKE_DECLARED_METHODS);
        hints.resources().registerPattern(Versions.CLIENT_VERSION_FILE).registerPattern("META-INF/shared.beans");
    }
}
