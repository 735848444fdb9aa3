package io.github.kafkawatchdog.internal.container.workers;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.KafkaListenerAnnotationBeanPostProcessor;
import org.springframework.kafka.annotation.KafkaListeners;
import org.springframework.kafka.config.KafkaListenerConfigUtils;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpoint;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.config.MethodKafkaListenerEndpoint;
import org.springframework.kafka.config.MultiMethodKafkaListenerEndpoint;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.messaging.handler.annotation.support.MessageHandlerMethodFactory;

/**
 * Spring's registry of listener containers, which also notes what each listener method takes, and has workers see its calls.
 * A container shows only an adapter, and an adapter shows neither.
 */
public final class ObservingEndpointRegistry extends KafkaListenerEndpointRegistry implements BeanFactoryAware {

    private @Nullable BeanFactory beans;

    /** Puts this class in the place of Spring's own. A registry of the application's is left as it is. */
    public static void replaceDefault(ConfigurableListableBeanFactory beans) {
        String name = KafkaListenerConfigUtils.KAFKA_LISTENER_ENDPOINT_REGISTRY_BEAN_NAME;
        if (beans.containsBeanDefinition(name)
                && beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition
                && KafkaListenerEndpointRegistry.class.getName().equals(definition.getBeanClassName())) {
            definition.setBeanClass(ObservingEndpointRegistry.class);
        }
    }

    @Override
    public void setBeanFactory(BeanFactory beanFactory) {
        beans = beanFactory;
    }

    @Override
    protected MessageListenerContainer createListenerContainer(
            KafkaListenerEndpoint endpoint, KafkaListenerContainerFactory<?> factory) {
        if (!(endpoint instanceof MethodKafkaListenerEndpoint<?, ?> byMethod)) {
            return super.createListenerContainer(endpoint, factory);
        }
        boolean observed = methodsOf(byMethod).stream().anyMatch(ObservingEndpointRegistry::isAnnotated);
        if (observed) {
            // The factory that Spring has given this endpoint, which does not show it.
            MessageHandlerMethodFactory methods = Objects.requireNonNull(beans)
                    .getBean(
                            KafkaListenerConfigUtils.KAFKA_LISTENER_ANNOTATION_PROCESSOR_BEAN_NAME,
                            KafkaListenerAnnotationBeanPostProcessor.class)
                    .getMessageHandlerMethodFactory();
            byMethod.setMessageHandlerMethodFactory(
                    (bean, method) -> new ObservedHandlerMethod(methods.createInvocableHandlerMethod(bean, method)));
        }
        MessageListenerContainer container = super.createListenerContainer(endpoint, factory);
        Object listener = listenerOf(container);
        if (listener != null && ListenerMethod.innermost(listener) instanceof MessagingMessageListenerAdapter) {
            ListenerMethod.register(listener, describe(byMethod, observed));
        }
        return container;
    }

    private static @Nullable Object listenerOf(@Nullable MessageListenerContainer container) {
        return container instanceof AbstractMessageListenerContainer<?, ?> classic
                ? classic.getContainerProperties().getMessageListener()
                : null;
    }

    private static List<Method> methodsOf(MethodKafkaListenerEndpoint<?, ?> endpoint) {
        return endpoint instanceof MultiMethodKafkaListenerEndpoint<?, ?> multi
                ? multi.getMethods()
                : Stream.ofNullable(endpoint.getMethod()).toList();
    }

    private static boolean isAnnotated(Method method) {
        return Stream.of(KafkaListener.class, KafkaListeners.class, KafkaHandler.class, DltHandler.class)
                        .anyMatch(annotation -> AnnotatedElementUtils.hasAnnotation(method, annotation))
                || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), KafkaListener.class);
    }

    private ListenerMethod describe(MethodKafkaListenerEndpoint<?, ?> endpoint, boolean observed) {
        List<Method> methods = methodsOf(endpoint);
        String mainId = endpoint.getMainListenerId();
        Object main = mainId != null ? listenerOf(getListenerContainer(mainId)) : null;
        ListenerMethod.Family mains = main != null ? ListenerMethod.of(main).family() : null;
        // A dead-letter topic has a method, and so a dependency, of its own.
        boolean retryTopic = mains != null && methods.equals(mains.method);
        ListenerMethod.Family family = mains != null && retryTopic ? mains : new ListenerMethod.Family();
        family.method = methods;
        family.topics.addAll(endpoint.getTopics());
        if (mains != null) {
            mains.hasRetryTopics = family.hasRetryTopics = true;
        }
        return new ListenerMethod(
                observed,
                methods.stream()
                        .flatMap(method -> Arrays.stream(method.getParameterTypes()))
                        .anyMatch(Consumer.class::isAssignableFrom),
                endpoint.getBean() instanceof ConsumerSeekAware,
                methods.stream()
                        .anyMatch(method -> AnnotatedElementUtils.hasAnnotation(method, SendTo.class)
                                || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), SendTo.class)),
                retryTopic,
                family);
    }
}
