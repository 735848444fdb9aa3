package io.github.kafkawatchdog.internal.health;

import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;

/** A request to the endpoint that cannot be served, with the HTTP status that fits it. */
final class RefusedRequestException extends InvalidEndpointRequestException {

    static final int BAD_REQUEST = 400;
    static final int FORBIDDEN = 403;
    static final int NOT_FOUND = 404;
    static final int CONFLICT = 409;

    private static final long serialVersionUID = 1;

    private final int status;

    RefusedRequestException(int status, String reason) {
        super(reason, reason);
        this.status = status;
    }

    int status() {
        return status;
    }
}
