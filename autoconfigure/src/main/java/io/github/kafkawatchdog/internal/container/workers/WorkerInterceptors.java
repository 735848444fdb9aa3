package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.support.Calls;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import org.apache.kafka.clients.consumer.Consumer;

/** Gives the application's interceptors the application's consumer, in place of the one that a worker's container polls. */
final class WorkerInterceptors {

    private WorkerInterceptors() {}

    /** Takes a {@link RecordInterceptor} or a {@link BatchInterceptor}. In both, each method's last parameter is the consumer. */
    static <T> T withConsumer(Class<T> type, T interceptor, Consumer<?, ?> consumer) {
        InvocationHandler handler = (proxy, method, args) -> {
            if (args != null && args[args.length - 1] instanceof Consumer) {
                args[args.length - 1] = consumer;
            }
            return Calls.forward(interceptor, method, args);
        };
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
