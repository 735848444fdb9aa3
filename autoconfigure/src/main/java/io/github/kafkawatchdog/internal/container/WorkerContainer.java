package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.workers.Workers;
import java.util.Collection;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * One worker: an ordinary listener container on a virtual consumer, so that all that Spring does around a call still
 * happens. It publishes no events, and runs for as long as the consumer that it works for.
 *
 * <p>An error handler is given this container, and means the application's when it stops or pauses it. So those calls are
 * passed on.
 */
final class WorkerContainer<K, V> extends KafkaMessageListenerContainer<K, V> {

    private final MessageListenerContainer parent;
    private final MessageListenerContainer child;
    private final Workers<K, V> workers;
    private final int number;
    private final Consumer<K, V> consumer;

    WorkerContainer(
            MessageListenerContainer parent,
            MessageListenerContainer child,
            Workers<K, V> workers,
            int number,
            Consumer<K, V> consumer,
            ConsumerFactory<K, V> factory,
            ContainerProperties properties) {
        super(factory, properties);
        this.parent = parent;
        this.child = child;
        this.workers = workers;
        this.number = number;
        this.consumer = consumer;
    }

    @Override
    protected void doStart() {
        super.doStart();
        // The listener's timers exist by now. This only keeps spring-kafka 4 from counting the start of each worker.
        getContainerProperties().setMicrometerEnabled(false);
    }

    @Override
    public boolean isRunning() {
        return super.isRunning() && child.isRunning() && !workers.isStopped();
    }

    @Override
    protected void doStop(Runnable callback, boolean normal) {
        if (normal) {
            parent.stop(callback);
        } else {
            parent.stopAbnormally(callback);
        }
    }

    @Override
    public Collection<TopicPartition> getAssignedPartitions() {
        return consumer.assignment();
    }

    @Override
    public boolean isPauseRequested() {
        return parent.isPauseRequested() || child.isPauseRequested();
    }

    /** The scheduler holds back a paused partition's records. This container need know only for those that it keeps. */
    @Override
    public boolean isPartitionPauseRequested(TopicPartition partition) {
        return workers.isPaused(number) && child.isPartitionPauseRequested(partition);
    }

    @Override
    public boolean isContainerPaused() {
        return parent.isContainerPaused();
    }

    @Override
    public void pause() {
        parent.pause();
    }

    @Override
    public void resume() {
        parent.resume();
    }

    @Override
    public void pausePartition(TopicPartition partition) {
        parent.pausePartition(partition);
    }

    @Override
    public void resumePartition(TopicPartition partition) {
        parent.resumePartition(partition);
    }

    @Override
    public boolean isPartitionPaused(TopicPartition partition) {
        return parent.isPartitionPaused(partition);
    }

    @Override
    public void enforceRebalance() {
        parent.enforceRebalance();
    }
}
