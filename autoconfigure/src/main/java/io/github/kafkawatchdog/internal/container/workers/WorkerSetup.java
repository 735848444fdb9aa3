package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.workers.WorkerCalls;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.ErrorHandlingUtils;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;

/** Makes a worker's container, which treats a call as the application's container would and leaves the rest to that one. */
final class WorkerSetup<K, V> {

    /** A worker that has nothing to do costs nothing: the scheduler wakes it. */
    private static final Duration POLL_TIMEOUT = Duration.ofMinutes(10);

    private final MessageListenerContainer parent;
    private final AbstractMessageListenerContainer<K, V> child;
    private final ListenerProfile profile;
    private final @Nullable ApplicationContext context;
    private final @Nullable RecordInterceptor<K, V> recordInterceptor;
    private final @Nullable BatchInterceptor<K, V> batchInterceptor;
    private final boolean interceptsBeforeTransaction;
    private final @Nullable CommonErrorHandler errorHandler;
    private final FailureKinds failureKinds;
    private final Map<String, Object> config;
    private final ContainerProperties properties;

    WorkerSetup(
            MessageListenerContainer parent,
            AbstractMessageListenerContainer<K, V> child,
            ListenerProfile profile,
            ConsumerFactory<K, V> factory,
            @Nullable ApplicationContext context) {
        this.parent = parent;
        this.child = child;
        this.profile = profile;
        this.context = context;
        this.recordInterceptor = ProtectedGetters.recordInterceptor(child);
        this.batchInterceptor = ProtectedGetters.batchInterceptor(child);
        this.interceptsBeforeTransaction = ProtectedGetters.interceptsBeforeTransaction(child);
        CommonErrorHandler own = child.getCommonErrorHandler();
        this.errorHandler = own != null || profile.transactional ? own : new DefaultErrorHandler();
        this.failureKinds = new FailureKinds(decidesOnFailures(), profile.method.family(), parent, context);
        this.config = new HashMap<>(factory.getConfigurationProperties());
        // The properties say already whether these report failures in headers.
        config.remove(ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG);
        config.remove(ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG);
        this.properties = properties(factory);
        if (profile.binding) {
            BinderErrors.intercept(ProtectedGetters.applicationContext(child));
        }
    }

    private Object decidesOnFailures() {
        return errorHandler != null ? errorHandler : child.getAfterRollbackProcessor();
    }

    private ContainerProperties properties(ConsumerFactory<K, V> factory) {
        ContainerProperties own = profile.properties;
        // Never explicit partitions, or each worker would seek them to their initial offsets.
        ContainerProperties copy = new ContainerProperties("none");
        // The listener has its advice already.
        BeanUtils.copyProperties(own, copy, "ackCount", "ackTime", "subBatchPerPartition", "adviceChain");
        // Its commit only says that a call has returned. The gate sees to acknowledgments.
        copy.setAckMode(profile.batch ? ContainerProperties.AckMode.BATCH : ContainerProperties.AckMode.RECORD);
        copy.setAsyncAcks(false);
        copy.setSyncCommits(true);
        copy.setPollTimeout(POLL_TIMEOUT.toMillis());
        copy.setCheckDeserExWhenKeyNull(own.isCheckDeserExWhenKeyNull() || reportsFailuresInHeaders(factory, false));
        copy.setCheckDeserExWhenValueNull(own.isCheckDeserExWhenValueNull() || reportsFailuresInHeaders(factory, true));
        // What the application's container does once for all workers.
        copy.setIdleEventInterval(null);
        copy.setIdlePartitionEventInterval(null);
        copy.setIdleBetweenPolls(0);
        copy.setFixTxOffsets(false);
        copy.setMissingTopicsFatal(false);
        copy.setLogContainerConfig(false);
        copy.setPauseImmediate(false);
        // A container schedules a check whose only effect is an event. With no thread to run it, it never runs.
        copy.setScheduler(new ConcurrentTaskScheduler(new ScheduledThreadPoolExecutor(1, check -> null)));
        return copy;
    }

    private boolean reportsFailuresInHeaders(ConsumerFactory<K, V> factory, boolean value) {
        ClassLoader loader =
                context != null ? context.getClassLoader() : child.getClass().getClassLoader();
        return ErrorHandlingUtils.checkDeserializer(
                factory, profile.properties.getKafkaConsumerProperties(), value, loader);
    }

    /** The container publishes no events, and is in no registry. */
    @SuppressWarnings("unchecked")
    KafkaMessageListenerContainer<K, V> newContainer(WorkerCalls<K, V> calls, ListenerGate<K, V> gate, Runnable stop) {
        KafkaMessageListenerContainer<K, V> worker = new KafkaMessageListenerContainer<>(
                new VirtualConsumerFactory<>(calls.newContainerConsumer(stop), config), properties);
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
        worker.setupMessageListener(gate);
        WorkerErrorHandler<K, V> failures = new WorkerErrorHandler<>(
                calls,
                parent,
                errorHandler,
                (AfterRollbackProcessor<K, V>) child.getAfterRollbackProcessor(),
                failureKinds,
                profile.transactional);
        worker.setCommonErrorHandler(errorHandler != null ? failures : null);
        worker.setAfterRollbackProcessor(failures);
        worker.setInterceptBeforeTx(interceptsBeforeTransaction);

        if (recordInterceptor != null) {
            worker.setRecordInterceptor(
                    WorkerInterceptors.withConsumer(RecordInterceptor.class, recordInterceptor, calls));
        }
        if (batchInterceptor != null) {
            worker.setBatchInterceptor(
                    WorkerInterceptors.withConsumer(BatchInterceptor.class, batchInterceptor, calls));
        }
        return worker;
    }
}
