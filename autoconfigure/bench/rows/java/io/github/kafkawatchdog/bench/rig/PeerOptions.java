package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.time.Duration;

/**
 * Parallel Consumer's settings.
 *
 * @param buffer its {@code messageBufferSize}; at 0 it sizes its buffer by itself
 * @param attempts after so many the listener gives a record up, since Parallel Consumer itself never does
 */
public record PeerOptions(int threads, int buffer, Duration retryDelay, int attempts) implements Serializable {

    /** What the peer's JVM is asked. */
    public record Request(PeerOptions options, Trial<?> trial, Seat seat) implements Serializable {}

    public PeerOptions(int threads, int buffer) {
        this(threads, buffer, Duration.ZERO);
    }

    public PeerOptions(int threads, int buffer, Duration retryDelay) {
        this(threads, buffer, retryDelay, Integer.MAX_VALUE);
    }
}
