package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Serves {@code /actuator/kafkawatchdog} from snapshots, so it answers while every consumer hangs. */
@Endpoint(id = "kafkawatchdog")
public final class WatchdogEndpoint {

    private final ConsumerRegistry registry;

    public WatchdogEndpoint(ConsumerRegistry registry) {
        this.registry = registry;
    }

    @ReadOperation
    public Map<String, Object> read() {
        Map<String, Object> page = new LinkedHashMap<>();
        page.put("enabled", registry.settingsByListener().anyEnabled());
        page.put("consumers", registry.reports().stream().map(EndpointViews::of).toList());
        page.put(
                "unwatched",
                registry.unwatched().stream().map(EndpointViews::of).toList());
        page.put("history", registry.history().stream().map(EndpointViews::of).toList());
        return page;
    }
}
