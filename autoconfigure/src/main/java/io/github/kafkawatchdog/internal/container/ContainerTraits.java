package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Traits;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.transaction.KafkaAwareTransactionManager;
import org.springframework.util.ClassUtils;

/** Reads from a container's public settings how it treats a batch, and what its consumer was made with. */
final class ContainerTraits {

    private static final int DEFAULT_TRANSACTION_TIMEOUT_MS = 60_000;
    private static final boolean SHOWS_BATCH_INTERCEPTOR =
            ClassUtils.hasMethod(AbstractMessageListenerContainer.class, "getBatchInterceptor");

    /** Cloud Stream names a container after a dump of its destination. */
    private static final Pattern STREAM_ID = Pattern.compile("consumerDestinationName='([^']*)'");

    private static final String OUT_OF_ORDER = "out-of-order acks register the whole poll at once";
    private static final String DECORATED = "a decorator around its consumer may read or copy each batch";

    private ContainerTraits() {}

    static String listener(MessageListenerContainer container) {
        String id = Objects.requireNonNullElse(container.getListenerId(), "unnamed");
        Matcher destination = STREAM_ID.matcher(id);
        return destination.find() ? destination.group(1) : id;
    }

    /** The factory's settings under the container's own, as spring-kafka merges them. */
    static Map<Object, Object> config(
            AbstractMessageListenerContainer<?, ?> container, Map<String, Object> factoryConfig) {
        Map<Object, Object> config = new HashMap<>(factoryConfig);
        Properties own = container.getContainerProperties().getKafkaConsumerProperties();
        config.putAll(own);
        own.stringPropertyNames().forEach(name -> config.put(name, own.getProperty(name)));
        String autoCommit = ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG;
        if (!factoryConfig.containsKey(autoCommit) && own.getProperty(autoCommit) == null) {
            config.put(autoCommit, false);
        }
        config.put(ConsumerConfig.GROUP_ID_CONFIG, container.getGroupId());
        return config;
    }

    /** A decorator between the container and the proxy may read or copy a whole batch before the container sees it. */
    static Traits of(AbstractMessageListenerContainer<?, ?> container, boolean decorated) {
        ContainerProperties properties = container.getContainerProperties();
        boolean batch = properties.getMessageListener() instanceof BatchMessageListener;
        boolean outOfOrder = properties.isAsyncAcks() || repliesLater(properties.getMessageListener());
        Duration transaction = transactionTimeout(properties);

        return new Traits(
                true,
                batch,
                batch ? "a batch listener" : whyNoCut(container, outOfOrder, decorated),
                batch && properties.isSubBatchPerPartition(),
                batch
                        ? whyNoHandBack(container, outOfOrder, decorated, transaction != null)
                        : "it is a record listener",
                transaction);
    }

    private static @Nullable String whyNoCut(
            AbstractMessageListenerContainer<?, ?> container, boolean outOfOrder, boolean decorated) {
        ContainerProperties properties = container.getContainerProperties();
        if (outOfOrder) {
            return OUT_OF_ORDER;
        } else if (decorated) {
            return DECORATED;
        } else if (!seeksAfterErrors(container)) {
            return "its error handler does not seek, so the container keeps the rest of a batch itself";
        } else if (properties.isPauseImmediate()) {
            return "with pauseImmediate, the container keeps the rest of a batch itself";
        }
        return properties.isFixTxOffsets() ? "fixTxOffsets compares positions around the batch" : null;
    }

    static boolean commitsOnAssignment(ContainerProperties properties, Map<Object, Object> config) {
        Object reset = config.getOrDefault(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "latest");
        return !ClientSettings.from(config).autoCommit()
                && switch (properties.getAssignmentCommitOption()) {
                    case ALWAYS -> true;
                    case NEVER -> false;
                    case LATEST_ONLY, LATEST_ONLY_NO_TX -> "latest".equals(reset);
                };
    }

    static boolean repliesLater(@Nullable Object listener) {
        return (listener instanceof AsyncRepliesAware aware && aware.isAsyncReplies())
                || (listener instanceof DelegatingMessageListener<?> outer && repliesLater(outer.getDelegate()));
    }

    /**
     * A container that has copied a batch commits the copy's end, handed-back records included. That can be corrected
     * only if it passes the consumer, which a transaction's does not, and does so before those records are out again.
     */
    private static @Nullable String whyNoHandBack(
            AbstractMessageListenerContainer<?, ?> container,
            boolean outOfOrder,
            boolean decorated,
            boolean inTransaction) {
        ContainerProperties properties = container.getContainerProperties();
        boolean mayCopy = !SHOWS_BATCH_INTERCEPTOR
                || container.getBatchInterceptor() != null
                || properties.isSubBatchPerPartition();
        if (outOfOrder) {
            return OUT_OF_ORDER;
        } else if (decorated) {
            return DECORATED;
        } else if (inTransaction && hasManualAcks(properties)) {
            return "a manual ack sends its offsets to the Kafka transaction, where they cannot be corrected";
        } else if (mayCopy
                && (inTransaction || properties.getAckMode() != AckMode.BATCH || !seeksAfterErrors(container))) {
            return "the container may commit a copy of the batch (a batch interceptor, subBatchPerPartition or Boot 3.5),"
                    + " which can be corrected only under AckMode.BATCH, with an error handler that seeks and no Kafka transaction";
        }
        return null;
    }

    static boolean hasManualAcks(ContainerProperties properties) {
        return properties.getAckMode() == AckMode.MANUAL || properties.getAckMode() == AckMode.MANUAL_IMMEDIATE;
    }

    private static boolean seeksAfterErrors(AbstractMessageListenerContainer<?, ?> container) {
        CommonErrorHandler errorHandler = container.getCommonErrorHandler();
        return errorHandler == null || errorHandler.seeksAfterHandling();
    }

    @SuppressWarnings({"deprecation", "removal"}) // the container still honours the older setter
    static @Nullable Object transactionManager(ContainerProperties properties) {
        return properties.getKafkaAwareTransactionManager() != null
                ? properties.getKafkaAwareTransactionManager()
                : properties.getTransactionManager();
    }

    private static @Nullable Duration transactionTimeout(ContainerProperties properties) {
        if (!(transactionManager(properties) instanceof KafkaAwareTransactionManager<?, ?> kafka)) {
            return null;
        }
        String name = ProducerConfig.TRANSACTION_TIMEOUT_CONFIG;
        Object value = kafka.getProducerFactory()
                .getConfigurationProperties()
                .getOrDefault(name, DEFAULT_TRANSACTION_TIMEOUT_MS);
        return Duration.ofMillis((Integer) ConfigDef.parseType(name, value, ConfigDef.Type.INT));
    }
}
