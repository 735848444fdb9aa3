package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import java.lang.reflect.Method;
import java.util.Collection;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Where a bound consumer's calls and rebalance callbacks go. Each engine has its own. */
interface Router {

    @Nullable
    Object invoke(Method method, Object[] args);

    /** Called inside a poll of the client, which under keep-alive may be on the watchdog's thread. */
    void onChange(Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users);

    /** The container is stopping, and the application is about to hear of it. */
    default void stopping() {}
}
