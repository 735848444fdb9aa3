package io.github.kafkawatchdog.internal.health;

import java.security.Principal;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;

/** Learns who asks, and puts the reason for a refusal in the response's body, as Boot's own error page does not. */
@EndpointWebExtension(endpoint = WatchdogEndpoint.class)
public final class WatchdogEndpointWebExtension {

    private final WatchdogEndpoint endpoint;

    public WatchdogEndpointWebExtension(WatchdogEndpoint endpoint) {
        this.endpoint = endpoint;
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> listener(@Selector String listener) {
        return respond(() -> endpoint.listener(listener));
    }

    @WriteOperation
    @SuppressWarnings("deprecation") // Boot 3.5 knows only Spring's Nullable as the mark of an optional parameter
    public WebEndpointResponse<Map<String, Object>> change(
            SecurityContext security,
            @Selector String listener,
            @org.springframework.lang.Nullable String mode,
            @org.springframework.lang.Nullable String workers,
            @org.springframework.lang.Nullable String rate,
            @org.springframework.lang.Nullable String paused,
            @org.springframework.lang.Nullable String giveUp) {
        Principal principal = security.getPrincipal();
        return respond(() -> endpoint.apply(
                listener,
                new Change(mode, workers, rate, paused, giveUp),
                principal != null ? principal.getName() : null));
    }

    private static WebEndpointResponse<Map<String, Object>> respond(Supplier<Map<String, Object>> operation) {
        try {
            return new WebEndpointResponse<>(operation.get());
        } catch (RefusedRequestException e) {
            return new WebEndpointResponse<>(
                    new View().with("error", e.getReason()).toMap(), e.status());
        }
    }
}
