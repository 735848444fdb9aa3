package io.github.kafkawatchdog.internal.workers.records;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A record's key, as its bytes. It is hashed once, and not at each look-up under the scheduler's lock. It is comparable so
 * that a hash map stays quick when keys collide.
 */
final class KeyBytes implements Comparable<KeyBytes> {

    private final byte[] bytes;
    private final int hash;

    /** The caller must not change the bytes afterwards. */
    KeyBytes(byte[] bytes) {
        this.bytes = bytes;
        this.hash = Arrays.hashCode(bytes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyBytes key && Arrays.equals(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public int compareTo(KeyBytes other) {
        return Arrays.compare(bytes, other.bytes);
    }
}
