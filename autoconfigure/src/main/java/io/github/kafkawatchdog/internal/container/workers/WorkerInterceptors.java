package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.workers.WorkerCalls;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;

/** Gives the application's interceptors the application's consumer, in place of the one that a worker's container polls. */
final class WorkerInterceptors {

    private WorkerInterceptors() {}

    /** Takes a {@link RecordInterceptor} or a {@link BatchInterceptor}. In both, each method's last parameter is the consumer. */
    static <T> T withConsumer(Class<T> type, T interceptor, WorkerCalls<?, ?> calls) {
        InvocationHandler handler = (proxy, method, args) -> {
            if (args != null && args[args.length - 1] instanceof Consumer) {
                args[args.length - 1] = calls.applicationConsumer();
            }
            Object result = Calls.forward(interceptor, method, args);
            if (result instanceof ConsumerRecords<?, ?> batch && batch.isEmpty()) {
                // Before a transaction, the container goes on from such a batch without a call or a commit.
                calls.containerCommitted();
            }
            return result;
        };
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
