package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.workers.records.RawRecordInterceptor;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.ExceptionClassifier;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.RecordInterceptor;

/** What a native image must keep: its proxies, the methods that they forward or look for, and two files. */
final class WatchdogRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader classLoader) {
        hints.proxies()
                .registerJdkProxy(Consumer.class)
                .registerJdkProxy(ConsumerFactory.class)
                .registerJdkProxy(MessageListenerContainer.class)
                .registerJdkProxy(RecordInterceptor.class)
                .registerJdkProxy(BatchInterceptor.class)
                .registerJdkProxy(ConsumerObserver.class);
        Stream.of(
                        Consumer.class,
                        ConsumerObserver.class,
                        ConsumerFactory.class,
                        ConsumerRecords.class,
                        MessageListenerContainer.class,
                        RecordInterceptor.class,
                        BatchInterceptor.class,
                        AbstractMessageListenerContainer.class)
                .forEach(type -> hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS));
        // Workers read what these show to their subclasses only.
        Stream.of(AbstractMessageListenerContainer.class, ExceptionClassifier.class)
                .forEach(type -> hints.reflection().registerType(type, MemberCategory.INVOKE_DECLARED_METHODS));
        Stream.of(
                        "org.springframework.kafka.support.ExceptionMatcher",
                        "org.springframework.classify.SubclassClassifier")
                .forEach(name -> hints.reflection()
                        .registerTypeIfPresent(classLoader, name, MemberCategory.INVOKE_PUBLIC_METHODS));
        hints.reflection().registerType(RawRecordInterceptor.class, MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        hints.resources().registerPattern(Versions.CLIENT_VERSION_FILE).registerPattern("META-INF/shared.beans");
    }
}
