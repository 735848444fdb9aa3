package io.github.kafkawatchdog.scenario.groups;

import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.consumer.Consumer;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.kafka.core.ConsumerPostProcessor;

/** Gets between the watchdog and the client's synchronous commits. */
final class SyncCommits {

    private SyncCommits() {}

    @SuppressWarnings("unchecked")
    static ConsumerPostProcessor<String, String> through(MethodInterceptor interceptor) {
        return client -> {
            ProxyFactory proxy = new ProxyFactory(Consumer.class, (MethodInterceptor) call ->
                    call.getMethod().getName().equals("commitSync") ? interceptor.invoke(call) : call.proceed());
            proxy.setTarget(client);
            return (Consumer<String, String>) proxy.getProxy();
        };
    }
}
