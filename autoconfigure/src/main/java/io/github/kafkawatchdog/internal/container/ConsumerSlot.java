package io.github.kafkawatchdog.internal.container;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Identifies a consumer's place in its container, so that a dead consumer's successor can be recognized.
 *
 * @param job what it reads. An id is not enough: Cloud Stream gives one id to every binding of a destination, in
 *     whatever cluster.
 */
record ConsumerSlot(MessageListenerContainer parent, String child, int concurrency, List<@Nullable Object> job) {

    static ConsumerSlot of(
            MessageListenerContainer parent, MessageListenerContainer child, Map<Object, Object> config) {
        ContainerProperties properties = child.getContainerProperties();
        return new ConsumerSlot(
                parent,
                String.valueOf(child.getListenerId()),
                parent instanceof ConcurrentMessageListenerContainer<?, ?> it ? it.getConcurrency() : 1,
                Arrays.asList(
                        config.get(ConsumerConfig.GROUP_ID_CONFIG),
                        config.get(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG),
                        Arrays.toString(properties.getTopics()),
                        Arrays.toString(properties.getTopicPartitions()),
                        String.valueOf(properties.getTopicPattern())));
    }

    /** Whether this is the old one's container, started again with the same child or at another size. */
    boolean restarts(ConsumerSlot old) {
        return parent == old.parent && (child.equals(old.child) || concurrency != old.concurrency);
    }

    /** Whether this would do the old one's work, in whatever container. */
    boolean covers(ConsumerSlot old) {
        return child.equals(old.child) && job.equals(old.job);
    }
}
