package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Traits;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;

/** The container that runs one consumer. A concurrent container has one such child for each. */
final class ContainerOwner implements Owner {

    private final String listener;
    private final MessageListenerContainer parent;
    private final AbstractMessageListenerContainer<?, ?> child;
    private final ContainerProperties properties;
    private final Traits traits;
    private final boolean commitsOnAssignment;
    private long skippedIdle;

    ContainerOwner(
            MessageListenerContainer parent,
            AbstractMessageListenerContainer<?, ?> child,
            Map<Object, Object> config,
            boolean decorated) {
        this.listener = ContainerTraits.listener(parent);
        this.parent = parent;
        this.child = child;
        this.properties = child.getContainerProperties();
        this.traits = ContainerTraits.of(child, decorated);
        this.commitsOnAssignment = ContainerTraits.commitsOnAssignment(properties, config);
    }

    @Override
    public String listener() {
        return listener;
    }

    @Override
    public Traits traits() {
        return traits;
    }

    @Override
    public boolean isPauseRequested(TopicPartition partition) {
        // Only the child is asked about the partition: its parent would take a lock that it holds through a start.
        return parent.isPauseRequested() || child.isPauseRequested() || child.isPartitionPauseRequested(partition);
    }

    @Override
    public boolean commitsOnAssignment() {
        return commitsOnAssignment;
    }

    @Override
    public long idleBetweenPolls() {
        return TimeUnit.MILLISECONDS.toNanos(properties.getIdleBetweenPolls());
    }

    /** The container reads the setting before each poll, from properties that are this child's own copy. */
    @Override
    public void skipIdle(boolean skip) {
        long idle = properties.getIdleBetweenPolls();
        if (skip && idle > 0) {
            skippedIdle = idle;
            properties.setIdleBetweenPolls(0);
        } else if (!skip && skippedIdle > 0) {
            properties.setIdleBetweenPolls(idle > 0 ? idle : skippedIdle);
            skippedIdle = 0;
        }
    }
}
