package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.lang.reflect.Modifier;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AbstractAdvisingBeanPostProcessor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;

/**
 * Keeps a {@code DEGRADED} instance in service with Eureka and Consul.
 *
 * <p>Spring Cloud knows only Boot's own statuses. For any other, it registers the instance with Eureka as {@code
 * UNKNOWN} and stops Consul's heartbeat, so one slow listener would take every instance's HTTP traffic away. Neither
 * mapping has a setting. Both checks call the health indicators on the calling thread, so this marks that thread, and
 * the watchdog's indicator answers it with {@code UP}. Other indicators and other callers are not affected.
 */
@SuppressWarnings("serial") // Spring's base class is Serializable, and this bean is never serialized
public final class ServiceDiscoveryPostProcessor extends AbstractAdvisingBeanPostProcessor {

    /** By name, since their signatures differ between the versions for Boot 3 and 4. */
    private static final Set<String> HEALTH_CHECKS = Set.of(
            "org.springframework.cloud.netflix.eureka.EurekaHealthCheckHandler",
            "org.springframework.cloud.consul.serviceregistry.ActuatorHealthApplicationStatusProvider");

    private static final ThreadLocal<Boolean> checking = new ThreadLocal<>();

    public ServiceDiscoveryPostProcessor() {
        NameMatchMethodPointcutAdvisor checks =
                new NameMatchMethodPointcutAdvisor((MethodInterceptor) ServiceDiscoveryPostProcessor::check);
        checks.setMappedNames("getStatus", "currentStatus");
        checks.setClassFilter(type -> isHealthCheck(type) && !Modifier.isFinal(type.getModifiers()));
        this.advisor = checks;
        setProxyTargetClass(true);
    }

    /** Whether the current thread is working out the status to send to Eureka or Consul. */
    static boolean isCheckingHealth() {
        return checking.get() != null;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (Modifier.isFinal(bean.getClass().getModifiers()) && isHealthCheck(bean.getClass())) {
            WatchdogLog.warn(
                    "bean=" + name,
                    "This health check takes the instance out of service while the watchdog says DEGRADED, because its"
                            + " class is final and cannot be proxied. Remove final, or set"
                            + " kafka.watchdog.worst-status=UP.");
        }
        return bean;
    }

    private static boolean isHealthCheck(Class<?> type) {
        return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .anyMatch(it -> HEALTH_CHECKS.contains(it.getName()));
    }

    private static @Nullable Object check(MethodInvocation call) throws Throwable {
        checking.set(true);
        try {
            return call.proceed();
        } finally {
            checking.remove();
        }
    }
}
