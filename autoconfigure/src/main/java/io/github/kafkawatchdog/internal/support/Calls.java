package io.github.kafkawatchdog.internal.support;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.UndeclaredThrowableException;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;

/** Forwards a proxy's calls. The consumer interface differs between client 3.9 and 4.x, and a proxy serves both. */
public final class Calls {

    private Calls() {}

    @SuppressWarnings("unchecked")
    public static <K, V> Consumer<K, V> consumerProxy(InvocationHandler handler) {
        return (Consumer<K, V>)
                Proxy.newProxyInstance(Consumer.class.getClassLoader(), new Class<?>[] {Consumer.class}, handler);
    }

    /** Calls the target, and throws what it threw. */
    public static @Nullable Object forward(Object target, Method method, Object @Nullable [] args) throws Throwable {
        try {
            return method.invoke(target, args);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
    }

    /** As {@link #forward}, for a method that declares no checked exception. */
    public static @Nullable Object forwardUnchecked(Object target, Method method, Object[] args) {
        try {
            return forward(target, method, args);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable checked) {
            throw new UndeclaredThrowableException(checked);
        }
    }
}
