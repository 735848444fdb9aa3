package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.workers.WorkerCalls;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * The application's container, as an error handler on a worker is given it. It differs in one answer: it is not running once
 * the handler's record is leaving, which is how Spring's back-offs know to end.
 */
record HandlersContainer(MessageListenerContainer container, WorkerCalls<?, ?> calls) implements InvocationHandler {

    static MessageListenerContainer of(MessageListenerContainer container, WorkerCalls<?, ?> calls) {
        return (MessageListenerContainer) Proxy.newProxyInstance(
                MessageListenerContainer.class.getClassLoader(),
                new Class<?>[] {MessageListenerContainer.class},
                new HandlersContainer(container, calls));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] args) throws Throwable {
        return switch (method.getName()) {
            case "isRunning" -> container.isRunning() && !calls.shouldStopWaiting();
            // A batch's retries would publish on the real one that the whole consumer is paused, which it is not.
            case "getContainerFor" -> proxy;
            case "equals" -> proxy == args[0] || container.equals(args[0]);
            default -> Calls.forward(container, method, args);
        };
    }
}
