package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.dispatch.SliceSizer;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.workers.HandOutSizer;
import io.github.kafkawatchdog.internal.workers.WorkerPlan;
import io.github.kafkawatchdog.internal.workers.WorkerPlan.Delivery;
import io.github.kafkawatchdog.internal.workers.Workers;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.CompositeBatchInterceptor;
import org.springframework.kafka.listener.CompositeRecordInterceptor;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.ErrorHandlingUtils;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.kafka.listener.adapter.RecordMessagingMessageListenerAdapter;
import org.springframework.kafka.support.TopicPartitionOffset;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.util.ReflectionUtils;

/** Makes a worker's container treat a call as the application's container would, and leave the rest to that one. */
final class WorkerSetup<K, V> {

    /** A batch must end well within the wait of a rebalance, and its keys wait for all of it. */
    private static final Duration LONGEST_BATCH = Duration.ofSeconds(1);

    private final MessageListenerContainer parent;
    private final AbstractMessageListenerContainer<K, V> child;
    private final ContainerProperties properties;
    private final boolean batch;
    private final @Nullable RecordMessagingMessageListenerAdapter<K, V> futures;

    // Spring shows these to subclasses only, the interceptors until spring-kafka 4.
    private final @Nullable ApplicationContext context;
    private final @Nullable RecordInterceptor<K, V> recordInterceptor;
    private final @Nullable BatchInterceptor<K, V> batchInterceptor;
    private final boolean interceptsBeforeTransaction;

    @SuppressWarnings("unchecked")
    WorkerSetup(MessageListenerContainer parent, AbstractMessageListenerContainer<K, V> child) {
        this.parent = parent;
        this.child = child;
        this.properties = child.getContainerProperties();
        this.batch = properties.getMessageListener() instanceof BatchMessageListener;
        this.futures = AwaitingListener.adapterOfFutures(properties.getMessageListener());
        this.context = (ApplicationContext) get("getApplicationContext");
        this.recordInterceptor = (RecordInterceptor<K, V>) get("getRecordInterceptor");
        this.batchInterceptor = (BatchInterceptor<K, V>) get("getBatchInterceptor");
        this.interceptsBeforeTransaction = Boolean.TRUE.equals(get("isInterceptBeforeTx"));
    }

    private @Nullable Object get(String getter) {
        Method method = Objects.requireNonNull(
                ReflectionUtils.findMethod(AbstractMessageListenerContainer.class, getter), getter);
        ReflectionUtils.makeAccessible(method);
        return ReflectionUtils.invokeMethod(method, child);
    }

    WorkerPlan plan(Settings settings, ClientSettings client) {
        Delivery delivery = batch
                ? Delivery.BATCH
                : ackMode() == AckMode.RECORD && ContainerTraits.transactionManager(properties) == null
                        ? Delivery.ONE_BY_ONE
                        : Delivery.SINGLE;
        // The last commit should be made before whoever stops the container gives up waiting.
        Duration shutdown = Duration.ofMillis(properties.getShutdownTimeout() / 10 * 9);
        return new WorkerPlan(
                settings.workers(),
                settings.orderOr(Order.KEY),
                delivery,
                client,
                Collections.min(List.of(shutdown, client.limitWhileJoining().dividedBy(2))),
                futures == null
                        && (properties.isAsyncAcks() || ContainerTraits.repliesLater(properties.getMessageListener())),
                properties.isFixTxOffsets());
    }

    HandOutSizer sizer(WorkerPlan plan) {
        if (!batch) {
            return new HandOutSizer.ForRecords();
        }
        long limit = plan.revokeWait().toNanos();
        SliceSizer sizer = new SliceSizer(Math.min(LONGEST_BATCH.toNanos(), limit / 4), limit, limit);
        return new HandOutSizer() {
            @Override
            public int size() {
                return sizer.size();
            }

            @Override
            public void completed(int count, long nanos) {
                sizer.completed(count, nanos);
            }
        };
    }

    /**
     * A worker's commit costs nothing, so it is made as early as can be. Of the manual modes, only {@code MANUAL} commits a
     * recovered record, and only the other wakes a worker for a batch that is acknowledged from another thread.
     */
    private AckMode ackMode() {
        AckMode users = properties.getAckMode();
        boolean manual = users == AckMode.MANUAL || users == AckMode.MANUAL_IMMEDIATE || properties.isAsyncAcks();
        if (batch) {
            return manual || ContainerTraits.repliesLater(properties.getMessageListener())
                    ? AckMode.MANUAL_IMMEDIATE
                    : AckMode.BATCH;
        }
        return manual ? AckMode.MANUAL : AckMode.RECORD;
    }

    /** The properties that each worker's container copies. */
    ContainerProperties properties(ConsumerFactory<K, V> factory) {
        ContainerProperties copy = subscription();
        // The listener has its advice already.
        BeanUtils.copyProperties(properties, copy, "ackCount", "ackTime", "subBatchPerPartition", "adviceChain");
        copy.setAckMode(ackMode());
        copy.setAsyncAcks(properties.isAsyncAcks() && futures == null);
        copy.setSyncCommits(true);
        copy.setSyncCommitTimeout(Workers.CONTAINER_COMMIT);
        copy.setCheckDeserExWhenKeyNull(
                properties.isCheckDeserExWhenKeyNull() || hasErrorHandlingDeserializer(factory, false));
        copy.setCheckDeserExWhenValueNull(
                properties.isCheckDeserExWhenValueNull() || hasErrorHandlingDeserializer(factory, true));
        // What the application's container does once for all workers.
        copy.setIdleEventInterval(null);
        copy.setIdlePartitionEventInterval(null);
        copy.setIdleBetweenPolls(0);
        copy.setFixTxOffsets(false);
        copy.setMissingTopicsFatal(false);
        copy.setLogContainerConfig(false);
        // A pause takes back whatever a worker has not begun.
        copy.setPauseImmediate(false);
        // A container schedules a check whose only effect is an event. With no thread to run it, it never runs.
        copy.setScheduler(new ConcurrentTaskScheduler(new ScheduledThreadPoolExecutor(1, check -> null)));
        return copy;
    }

    /** Never explicit partitions, or each worker would seek them to their initial offsets. */
    private ContainerProperties subscription() {
        Pattern pattern = properties.getTopicPattern();
        TopicPartitionOffset[] partitions = properties.getTopicPartitions();
        if (partitions != null) {
            return new ContainerProperties(Arrays.stream(partitions)
                    .map(TopicPartitionOffset::getTopic)
                    .distinct()
                    .toArray(String[]::new));
        }
        return pattern != null
                ? new ContainerProperties(pattern)
                : new ContainerProperties(Objects.requireNonNull(properties.getTopics()));
    }

    private boolean hasErrorHandlingDeserializer(ConsumerFactory<K, V> factory, boolean value) {
        ClassLoader loader =
                context != null ? context.getClassLoader() : child.getClass().getClassLoader();
        return ErrorHandlingUtils.checkDeserializer(factory, properties.getKafkaConsumerProperties(), value, loader);
    }

    /** Starts a worker. {@code abandoned} tells it that the records it has are of a partition that has gone. */
    @SuppressWarnings("unchecked")
    void start(WorkerContainer<K, V> worker, BooleanSupplier abandoned, BooleanSupplier stopped) {
        // One name for all, so that they share the container's timers and observation tags.
        worker.setBeanName(String.valueOf(child.getListenerId()));
        if (context != null) {
            worker.setApplicationContext(context);
        }
        if (parent instanceof AbstractMessageListenerContainer<?, ?> outer && outer.getKafkaAdmin() != null) {
            worker.setKafkaAdmin(outer.getKafkaAdmin());
        }
        if (parent.getMainListenerId() != null) {
            worker.setMainListenerId(parent.getMainListenerId());
        }
        worker.setListenerInfo(child.getListenerInfo());
        worker.setCommonErrorHandler(child.getCommonErrorHandler());
        worker.setAfterRollbackProcessor(child.getAfterRollbackProcessor());
        worker.setInterceptBeforeTx(interceptsBeforeTransaction);
        setInterceptors(worker, abandoned);
        if (futures != null) {
            MessageListener<K, V> listener =
                    (MessageListener<K, V>) Objects.requireNonNull(properties.getMessageListener());
            worker.setupMessageListener(new AwaitingListener<>(
                    listener, futures, () -> stopped.getAsBoolean() && abandoned.getAsBoolean()));
        }
        worker.start();
        // The container has read its mode by now. Error handlers read it later, and must find the application's.
        worker.getContainerProperties().setAckMode(properties.getAckMode());
    }

    /** A worker hears of no rebalance, so records that its container keeps for a retry are skipped here once they have gone. */
    private void setInterceptors(WorkerContainer<K, V> worker, BooleanSupplier abandoned) {
        CommonErrorHandler errorHandler = child.getCommonErrorHandler();
        if (batch) {
            BatchInterceptor<K, V> guard = (records, consumer) -> abandoned.getAsBoolean() ? null : records;
            worker.setBatchInterceptor(
                    batchInterceptor != null ? new CompositeBatchInterceptor<>(guard, batchInterceptor) : guard);
        } else if (errorHandler != null && !errorHandler.seeksAfterHandling()) {
            RecordInterceptor<K, V> guard = (record, consumer) -> abandoned.getAsBoolean() ? null : record;
            worker.setRecordInterceptor(
                    recordInterceptor != null ? new CompositeRecordInterceptor<>(guard, recordInterceptor) : guard);
        } else {
            worker.setRecordInterceptor(recordInterceptor);
        }
    }
}
