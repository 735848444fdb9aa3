package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.internal.consumer.Roster;
import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Serves {@code /actuator/kafkawatchdog} from snapshots, so it answers while every consumer hangs. */
@Endpoint(id = "kafkawatchdog")
public final class WatchdogEndpoint {

    private final Roster roster;

    public WatchdogEndpoint(Roster roster) {
        this.roster = roster;
    }

    @ReadOperation
    public Map<String, Object> read() {
        Map<String, Object> page = new LinkedHashMap<>();
        page.put("enabled", roster.tunings().anyEnabled());
        page.put("consumers", roster.reports().stream().map(Views::of).toList());
        page.put("unwatched", roster.unwatched().stream().map(Views::of).toList());
        page.put("history", roster.history().stream().map(Views::of).toList());
        return page;
    }
}
