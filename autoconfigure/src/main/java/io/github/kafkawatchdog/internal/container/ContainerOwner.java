package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.container.workers.FailedCalls;
import io.github.kafkawatchdog.internal.container.workers.RecordsGivenUp;
import io.github.kafkawatchdog.internal.container.workers.WorkerPool;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.Traits;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.internal.workers.WorkersOwner;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.KafkaUtils;

/** The container that runs one consumer. A concurrent container has one such child for each. */
final class ContainerOwner implements WorkersOwner {

    private final String listener;
    private final MessageListenerContainer parent;
    private final AbstractMessageListenerContainer<?, ?> child;
    private final ContainerProperties properties;
    private final Traits traits;
    private final boolean commitsOnAssignment;
    private final boolean decorated;
    private final Thread consumerThread = Thread.currentThread();
    private long skippedIdle;

    ContainerOwner(
            MessageListenerContainer parent,
            AbstractMessageListenerContainer<?, ?> child,
            Map<Object, Object> config,
            boolean decorated) {
        this.listener = ContainerTraits.listener(parent);
        this.parent = parent;
        this.decorated = decorated;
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
    public @Nullable String whyNoWorkers(ClientSettings client) {
        if (traits.transactionTimeout() != null) {
            return "a Kafka transaction commits a partition's offset past records that other workers have not finished";
        } else if (client.autoCommit()) {
            return "auto-commit would commit records that are still waiting. Set enable.auto.commit=false";
        } else if (child.getGroupId() == null) {
            return "without a group.id its container acknowledges nothing, so no record is known to have finished";
        }
        return decorated
                ? "a decorator around its consumer would not see the records. Add it with ConsumerFactory.addPostProcessor"
                : WorkerPool.whyNoWorkers(child);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <K, V> Workers<K, V> startWorkers(
            Consumer<K, V> consumer, Settings settings, ClientSettings client, Ticker ticker, List<String> warnings) {
        ConsumerProxy<K, V> proxy = (ConsumerProxy<K, V>)
                Objects.requireNonNull(ConsumerProxy.behind(consumer::metrics)).proxy();
        WorkerPool.Container<K, V> container = new WorkerPool.Container<>(
                this,
                parent,
                (AbstractMessageListenerContainer<K, V>) child,
                proxy,
                ((ProxyingConsumerPostProcessor<K, V>) proxy.origin()).factory());
        return WorkerPool.start(container, settings, client, ticker, warnings);
    }

    @Override
    public boolean isStopping() {
        return !child.isRunning();
    }

    @Override
    public boolean isPaused() {
        return child.isPauseRequested();
    }

    /** The parent keeps the application's own pause, which a resume here does not end. */
    @Override
    public void setPaused(boolean paused) {
        if (paused) {
            child.pause();
        } else if (parent == child || !parent.isPauseRequested()) {
            child.resume();
        }
    }

    @Override
    public boolean hasInitialOffset(TopicPartition partition) {
        return Stream.ofNullable(properties.getTopicPartitions())
                .flatMap(Arrays::stream)
                .anyMatch(it -> it.getTopicPartition().equals(partition)
                        && (it.getOffset() != null || it.getPosition() != null));
    }

    @Override
    public void giveUp(TopicPartition partition, long offset) {
        RecordsGivenUp.add(child, consumerThread, partition, offset);
    }

    @Override
    public boolean reportsFailedCalls() {
        return FailedCalls.areSeen(child);
    }

    /** A batch listener gets such a record, and decides for itself. */
    @Override
    public boolean isUnreadable(ConsumerRecord<?, ?> record) {
        return !traits.batchListener()
                && (isUnreadable(record.value(), record, KafkaUtils.VALUE_DESERIALIZER_EXCEPTION_HEADER)
                        || isUnreadable(record.key(), record, KafkaUtils.KEY_DESERIALIZER_EXCEPTION_HEADER));
    }

    private static boolean isUnreadable(@Nullable Object part, ConsumerRecord<?, ?> record, String header) {
        return part == null && record.headers().lastHeader(header) != null;
    }

    @Override
    public boolean commitsOnAssignment() {
        return commitsOnAssignment;
    }

    @Override
    public List<String> settingsNames(String group) {
        return RetryTopics.settingsNames(parent, group);
    }

    @Override
    public boolean commitsByItself() {
        return !ContainerTraits.hasManualAcks(properties) || traits.transactionTimeout() != null;
    }

    @Override
    public boolean isContainersOwnCall() {
        return StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                        .dropWhile(name -> !name.equals(ConsumerProxy.class.getName()))
                        .dropWhile(ConsumerProxy.class.getName()::equals)
                        .skip(1) // the proxy
                        .findFirst())
                .filter(caller -> caller.startsWith(MessageListenerContainer.class.getPackageName() + "."))
                .isPresent();
    }

    @Override
    public CommitCaller commitCaller() {
        if (!isContainersOwnCall()) {
            return CommitCaller.APPLICATION;
        } else if (properties.getAckMode() == ContainerProperties.AckMode.MANUAL_IMMEDIATE
                || ContainerTraits.transactionManager(properties) != null) {
            return CommitCaller.CONTAINER_DURING_WORK;
        }
        return traits.batchListener() ? CommitCaller.BATCH_CONTAINER : CommitCaller.CONTAINER;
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
