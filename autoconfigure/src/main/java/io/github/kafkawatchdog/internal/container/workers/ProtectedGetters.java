package io.github.kafkawatchdog.internal.container.workers;

import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.ExceptionClassifier;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.util.ReflectionUtils;

/**
 * All that workers read of Spring Kafka which it shows to subclasses only. Each is read before any worker starts, so if one
 * is missing the listener stays on one thread, with a warning.
 */
final class ProtectedGetters {

    private ProtectedGetters() {}

    /** Public from spring-kafka 4 on, as is the next. */
    @SuppressWarnings("unchecked")
    static <K, V> @Nullable RecordInterceptor<K, V> recordInterceptor(
            AbstractMessageListenerContainer<K, V> container) {
        return (RecordInterceptor<K, V>) get(container, "getRecordInterceptor");
    }

    @SuppressWarnings("unchecked")
    static <K, V> @Nullable BatchInterceptor<K, V> batchInterceptor(AbstractMessageListenerContainer<K, V> container) {
        return (BatchInterceptor<K, V>) get(container, "getBatchInterceptor");
    }

    static boolean interceptsBeforeTransaction(AbstractMessageListenerContainer<?, ?> container) {
        return Boolean.TRUE.equals(get(container, "isInterceptBeforeTx"));
    }

    static @Nullable ApplicationContext applicationContext(AbstractMessageListenerContainer<?, ?> container) {
        return (ApplicationContext) get(container, "getApplicationContext");
    }

    /** Which exceptions the handler retries. Spring Kafka 3 has Spring Retry's classifier for this, and 4 its own matcher. */
    static Predicate<Throwable> retriedBy(ExceptionClassifier handler) {
        boolean hasMatcher = ReflectionUtils.findMethod(ExceptionClassifier.class, "getExceptionMatcher") != null;
        Object classifier = Objects.requireNonNull(get(handler, hasMatcher ? "getExceptionMatcher" : "getClassifier"));
        Method test = find(classifier, hasMatcher ? "match" : "classify", Throwable.class);
        return failure -> Boolean.TRUE.equals(ReflectionUtils.invokeMethod(test, classifier, failure));
    }

    private static @Nullable Object get(Object target, String getter) {
        return ReflectionUtils.invokeMethod(find(target, getter), target);
    }

    private static Method find(Object target, String name, Class<?>... parameters) {
        Method method = ReflectionUtils.findMethod(target.getClass(), name, parameters);
        if (method == null) {
            throw new IllegalStateException("this version of Spring Kafka has no " + name + "()");
        }
        ReflectionUtils.makeAccessible(method);
        return method;
    }
}
