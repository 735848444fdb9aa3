package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.limit.SharedOutcomes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.ListenerType;
import org.springframework.kafka.listener.ListenerUtils;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;

/**
 * What is known of a listener from the endpoint that made it.
 *
 * @param observed whether its calls pass through an {@link ObservedHandlerMethod}
 * @param replies whether it has {@code @SendTo}
 * @param retryTopic whether it is the listener of another container, called for a retry topic
 */
record ListenerMethod(
        boolean observed,
        boolean takesConsumer,
        boolean seekAware,
        boolean replies,
        boolean retryTopic,
        Family family) {

    /** By the innermost listener. No value refers to its key. */
    private static final Map<Object, ListenerMethod> KNOWN = Collections.synchronizedMap(new WeakHashMap<>());

    /** What the containers of one listener method share: those of its {@code concurrency}, and of its retry topics. */
    static final class Family {
        final SharedOutcomes outcomes = new SharedOutcomes(Ticker.SYSTEM.nanos());
        final Set<String> topics = ConcurrentHashMap.newKeySet();
        volatile @Nullable Object method;
        volatile boolean hasRetryTopics;
    }

    static void register(Object listener, ListenerMethod method) {
        KNOWN.put(innermost(listener), method);
    }

    /** A listener that no known endpoint made is judged by its interfaces. */
    static ListenerMethod of(Object listener) {
        return KNOWN.computeIfAbsent(innermost(listener), own -> {
            // An adapter has every interface, whatever its method takes. What it does is found out as it runs.
            boolean handWritten = !(own instanceof MessagingMessageListenerAdapter);
            ListenerType type = ListenerUtils.determineListenerType(own);
            boolean takesConsumer =
                    type == ListenerType.CONSUMER_AWARE || type == ListenerType.ACKNOWLEDGING_CONSUMER_AWARE;
            return new ListenerMethod(
                    false,
                    handWritten && takesConsumer,
                    handWritten && own instanceof ConsumerSeekAware,
                    false,
                    false,
                    new Family());
        });
    }

    static Object innermost(Object listener) {
        List<Object> chain = chain(listener);
        return chain.get(chain.size() - 1);
    }

    /** The listener and all that it delegates to, outermost first, without the proxies of an advice chain. */
    static List<Object> chain(Object listener) {
        List<Object> chain = new ArrayList<>();
        for (Object next = listener; next != null; ) {
            Object target = AopProxyUtils.getSingletonTarget(next);
            if (target == null) {
                chain.add(next);
            }
            next = target != null
                    ? target
                    : next instanceof DelegatingMessageListener<?> outer ? outer.getDelegate() : null;
        }
        return chain;
    }
}
