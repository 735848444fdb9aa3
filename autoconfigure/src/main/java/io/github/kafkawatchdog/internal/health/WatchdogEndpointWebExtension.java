package io.github.kafkawatchdog.internal.health;

import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.EndpointWebExtension;

/** Puts the reason for a refusal in the response's body. Boot's own error page leaves messages out by default. */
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
    public WebEndpointResponse<Map<String, Object>> switchMode(
            @Selector String listener, @org.springframework.lang.Nullable String mode) {
        return respond(() -> endpoint.switchMode(listener, Objects.requireNonNullElse(mode, "")));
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
