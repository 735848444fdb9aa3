package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.report.Condition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Adds {@code DEGRADED} to the health status order, just before {@code UP}: Boot drops a status that is not there.
 * The user's own orders, for the endpoint and for groups, are otherwise kept. No HTTP mapping is set, since an unmapped
 * status is a 200 already, and any mapping would remove the default one for {@code DOWN}.
 */
public final class StatusOrder implements BeanFactoryPostProcessor {

    private static final String SOURCE = "kafkaWatchdogStatusOrder";
    private static final String HEALTH = "management.endpoint.health";
    private static final String DEGRADED = Condition.DEGRADED.name();
    private static final List<String> DEFAULT_ORDER = List.of("DOWN", "OUT_OF_SERVICE", "UP", "UNKNOWN");

    private final ConfigurableEnvironment environment;

    public StatusOrder(ConfigurableEnvironment environment) {
        this.environment = environment;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beanFactory) {
        Binder binder = Binder.get(environment);
        Map<String, Object> orders = new HashMap<>();
        if (environment.getPropertySources().get(SOURCE) instanceof MapPropertySource ofParentContext) {
            orders.putAll(ofParentContext.getSource());
        }
        extend(binder, HEALTH, DEFAULT_ORDER, orders);
        binder.bind(HEALTH + ".group", Bindable.mapOf(String.class, Object.class))
                .orElse(Map.of())
                .keySet()
                .forEach(group -> extend(binder, HEALTH + ".group." + group, List.of(), orders));
        environment.getPropertySources().addFirst(new MapPropertySource(SOURCE, orders));
    }

    private static void extend(Binder binder, String prefix, List<String> fallback, Map<String, Object> orders) {
        String name = prefix + ".status.order";
        List<String> order =
                new ArrayList<>(binder.bind(ConfigurationPropertyName.adapt(name, '.'), Bindable.listOf(String.class))
                        .orElse(List.of()));
        if (order.isEmpty()) {
            order.addAll(fallback);
        }
        if (!order.isEmpty()
                && order.stream().noneMatch(status -> status.strip().equalsIgnoreCase(DEGRADED))) {
            int up = order.stream()
                    .map(status -> status.strip().toUpperCase(Locale.ROOT))
                    .toList()
                    .indexOf("UP");
            order.add(up >= 0 ? up : order.size(), DEGRADED);
            orders.put(name, String.join(",", order));
        }
    }
}
