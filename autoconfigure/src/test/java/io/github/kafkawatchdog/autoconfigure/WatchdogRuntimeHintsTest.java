package io.github.kafkawatchdog.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.support.Calls;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.junit.jupiter.api.Test;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.predicate.RuntimeHintsPredicates;
import org.springframework.beans.BeanUtils;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.kafka.core.ConsumerFactory;

class WatchdogRuntimeHintsTest {

    @Test
    void theAutoConfigurationKeepsWhatIsReachedByReflection() {
        RuntimeHints hints = new RuntimeHints();
        Stream.of(KafkaWatchdogAutoConfiguration.class
                        .getAnnotation(ImportRuntimeHints.class)
                        .value())
                .forEach(registrar -> BeanUtils.instantiateClass(registrar).registerHints(hints, null));
        Class<?>[] proxied =
                Calls.consumerProxy((proxy, method, args) -> null).getClass().getInterfaces();

        assertThat(hints)
                .matches(RuntimeHintsPredicates.proxies().forInterfaces(proxied))
                .matches(RuntimeHintsPredicates.proxies().forInterfaces(ConsumerFactory.class))
                .matches(RuntimeHintsPredicates.resource().forResource("kafka/kafka-version.properties"))
                .matches(RuntimeHintsPredicates.resource().forResource("META-INF/shared.beans"));
        assertThat(List.of(Consumer.class, ConsumerFactory.class, ConsumerRecords.class))
                .allMatch(type -> RuntimeHintsPredicates.reflection()
                        .onType(type)
                        .withMemberCategory(MemberCategory.INVOKE_PUBLIC_METHODS)
                        .test(hints));
    }
}
