package io.github.kafkawatchdog.internal.workers;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Bytes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class KeysTest {

    @SuppressWarnings("unused")
    static final class WithoutEquals {
        private String id;
        private final transient long readAt = System.nanoTime();

        WithoutEquals(String id) {
            this.id = id;
        }
    }

    @SuppressWarnings("ArrayRecordComponent")
    record WithAnArray(byte[] id) {}

    @SuppressWarnings("ArrayHashCode")
    static final class HashedByIdentity {
        private final byte[] id;

        HashedByIdentity(byte[] id) {
            this.id = id;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof HashedByIdentity key && Arrays.equals(id, key.id);
        }

        @Override
        public int hashCode() {
            return Objects.hash("tenant", id);
        }
    }

    static Stream<Function<String, Object>> deserializers() {
        Function<String, byte[]> bytes = text -> text.getBytes(StandardCharsets.UTF_8);
        return Stream.of(
                String::new,
                StringBuilder::new,
                bytes::apply,
                text -> ByteBuffer.wrap(bytes.apply(text)),
                text -> Bytes.wrap(bytes.apply(text)),
                text -> UUID.nameUUIDFromBytes(bytes.apply(text)),
                String::toCharArray,
                WithoutEquals::new,
                text -> new HashedByIdentity(bytes.apply(text)),
                text -> new WithAnArray(bytes.apply(text)),
                text -> List.of(new WithoutEquals(text)),
                text -> Map.of("id", Optional.of(bytes.apply(text))));
    }

    @ParameterizedTest
    @MethodSource("deserializers")
    void equalBytesAreOneKeyAndOthersAreNot(Function<String, Object> deserializer) {
        assertThat(Keys.identityOf(deserializer.apply("order-1")))
                .isEqualTo(Keys.identityOf(deserializer.apply("order-1")))
                .isNotEqualTo(Keys.identityOf(deserializer.apply("order-2")));
    }

    @Test
    void aKeyThatTheListenerChangesStaysTheSameKey() {
        WithoutEquals key = new WithoutEquals("order-1");
        Object identity = Keys.identityOf(key);
        key.id = "changed";
        assertThat(identity).isEqualTo(Keys.identityOf(new WithoutEquals("order-1")));
    }

    @Test
    void aKeyThatCannotBeReadKeepsItsPartitionsOrder() {
        Object[] cyclic = new Object[1];
        cyclic[0] = cyclic;
        Object throwing = new Object() {
            @Override
            public boolean equals(Object other) {
                return false;
            }

            @Override
            public int hashCode() {
                throw new IllegalStateException();
            }
        };
        assertThat(List.of(Keys.identityOf(cyclic), Keys.identityOf(throwing))).containsOnly(Keys.identityOf(null));
    }
}
