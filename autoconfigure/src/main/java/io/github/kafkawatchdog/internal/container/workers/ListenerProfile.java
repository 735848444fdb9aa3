package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.adapter.AbstractFilteringMessageListener;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;

/** What a container's listener can do to offsets, and so how workers may call it. */
final class ListenerProfile {

    final Object listener;
    final ListenerMethod method;
    final ContainerProperties properties;
    final boolean batch;
    final boolean filtered;
    final boolean returnsFutures;

    /** Whether the application acknowledges, as opposed to Spring doing so for a future. */
    final boolean manualAcks;

    /** Whether the container runs each call in a transaction, which may fail to commit after the call has returned. */
    final boolean transactional;

    /** Whether it is Spring Integration's adapter, as for a Cloud Stream binding. Not so under a transaction manager. */
    final boolean binding;

    private final boolean recoversInTransaction;

    @SuppressWarnings({"deprecation", "removal"}) // the container still honours the older setter
    ListenerProfile(AbstractMessageListenerContainer<?, ?> container) {
        this.properties = container.getContainerProperties();
        this.listener = Objects.requireNonNull(properties.getMessageListener());
        this.method = ListenerMethod.of(listener);
        List<Object> chain = ListenerMethod.chain(listener);
        this.batch = listener instanceof BatchMessageListener;
        this.filtered = chain.stream().anyMatch(AbstractFilteringMessageListener.class::isInstance);
        this.returnsFutures =
                chain.stream().anyMatch(it -> it instanceof AsyncRepliesAware async && async.isAsyncReplies());
        this.manualAcks = properties.getAckMode() == ContainerProperties.AckMode.MANUAL
                || properties.getAckMode() == ContainerProperties.AckMode.MANUAL_IMMEDIATE
                || properties.isAsyncAcks();
        this.transactional = properties.getTransactionManager() != null;
        this.binding = !transactional
                && ListenerMethod.innermost(listener)
                        .getClass()
                        .getName()
                        .startsWith("org.springframework.integration.");
        this.recoversInTransaction =
                transactional && container.getAfterRollbackProcessor().isProcessInTransaction();
    }

    /** Returns why workers cannot be sure of this listener's outcomes, or null if they can. */
    @Nullable
    String whyNoWorkers() {
        if (method.observed() || !(returnsFutures || method.replies())) {
            return null;
        }
        return "it returns a future or a reply, which workers can follow only for a @KafkaListener method in Spring's"
                + " own KafkaListenerEndpointRegistry";
    }

    /** Returns why its keys should not run side by side unless the user says so, or null if they may. */
    @Nullable
    String whyByPartition() {
        if (method.takesConsumer()) {
            return "the listener takes the Consumer";
        } else if (method.seekAware()) {
            return "the listener is ConsumerSeekAware";
        } else if (manualAcks && filtered && !method.observed()) {
            return "the listener has manual acks behind a filter whose decisions workers cannot see";
        } else if (manualAcks && hasRebalanceListenerWithConsumer()) {
            return "the listener has manual acks, and a rebalance listener that takes the Consumer";
        }
        return recoversInTransaction ? "its AfterRollbackProcessor sends offsets to a transaction" : null;
    }

    private boolean hasRebalanceListenerWithConsumer() {
        return properties.getConsumerRebalanceListener() instanceof ConsumerAwareRebalanceListener;
    }

    boolean getsAcknowledgment() {
        return manualAcks || returnsFutures;
    }

    boolean acksOutOfOrder() {
        return properties.isAsyncAcks() || returnsFutures;
    }

    WorkerPlan.Listener forPlan() {
        WorkerPlan.Delivery delivery = batch
                ? WorkerPlan.Delivery.BATCH
                : getsAcknowledgment() || transactional ? WorkerPlan.Delivery.SINGLE : WorkerPlan.Delivery.ONE_BY_ONE;
        WorkerPlan.Acks acks = !manualAcks
                ? WorkerPlan.Acks.AUTOMATIC
                : acksOutOfOrder() ? WorkerPlan.Acks.INDIVIDUAL : WorkerPlan.Acks.CUMULATIVE;
        // Nothing says whether the bean behind such an adapter is ConsumerSeekAware.
        boolean unknownBean = method.family().method == null
                && ListenerMethod.innermost(listener).getClass().getPackage()
                        == MessagingMessageListenerAdapter.class.getPackage();
        boolean maySeekAtAssignment =
                method.seekAware() || method.takesConsumer() || unknownBean || hasRebalanceListenerWithConsumer();
        return new WorkerPlan.Listener(delivery, acks, method.seekAware(), maySeekAtAssignment, method.retryTopic());
    }
}
