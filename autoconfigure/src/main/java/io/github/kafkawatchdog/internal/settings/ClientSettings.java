package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.report.Labelled;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.clients.consumer.StickyAssignor;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * The few of a consumer's own settings that matter here. The rest, credentials among them, are not kept.
 *
 * @param skipsWithoutOffset whether it starts past some records where its group has no offset, as under {@code latest}
 */
public record ClientSettings(
        String group,
        Duration interval,
        Duration session,
        Duration heartbeat,
        int maxPollRecords,
        boolean autoCommit,
        boolean staticMember,
        boolean skipsWithoutOffset,
        Protocol protocol) {

    /** Whether the client is 4.0 or later. */
    public static final boolean CLIENT_4 = Arrays.stream(ConsumerRecords.class.getMethods())
            .anyMatch(it -> it.getName().equals("nextOffsets"));

    private static final ConfigDef DEFINITIONS = ConsumerConfig.configDef();
    private static final List<Class<?>> EAGER_ASSIGNORS =
            List.of(RangeAssignor.class, RoundRobinAssignor.class, StickyAssignor.class);

    /** How a group rebalances. Under {@code CONSUMER} the broker, not the client, sets session and heartbeat. */
    public enum Protocol implements Labelled {
        EAGER,
        COOPERATIVE,
        CONSUMER
    }

    /** Reads a consumer's configuration with the client's own parser and defaults. */
    public static ClientSettings from(Map<?, ?> config) {
        Object group = read(config, ConsumerConfig.GROUP_ID_CONFIG);
        return new ClientSettings(
                group != null ? group.toString() : "none",
                Duration.ofMillis(number(config, ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG)),
                Duration.ofMillis(number(config, ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG)),
                Duration.ofMillis(number(config, ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG)),
                number(config, ConsumerConfig.MAX_POLL_RECORDS_CONFIG),
                group != null && Boolean.TRUE.equals(read(config, ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG)),
                read(config, ConsumerConfig.GROUP_INSTANCE_ID_CONFIG) != null,
                group != null
                        && !Set.of("earliest", "none").contains(read(config, ConsumerConfig.AUTO_OFFSET_RESET_CONFIG)),
                protocol(config));
    }

    public boolean isClassic() {
        return protocol != Protocol.CONSUMER;
    }

    /** Whether auto-commit reads the client's positions from a background thread. */
    public boolean commitsInBackground() {
        return autoCommit && !isClassic();
    }

    /** A cooperative member sends no heartbeat while its join is in flight, so the session limits that gap too. */
    public Duration limitWhileJoining() {
        return protocol == Protocol.COOPERATIVE && session.compareTo(interval) < 0 ? session : interval;
    }

    private static Protocol protocol(Map<?, ?> config) {
        if ("consumer".equalsIgnoreCase(String.valueOf(read(config, ConsumerConfig.GROUP_PROTOCOL_CONFIG)))) {
            return Protocol.CONSUMER;
        }
        // One eager assignor makes the member eager. A custom one counts as cooperative, which is the stricter case.
        String assignors = String.valueOf(read(config, ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG));
        boolean eager = EAGER_ASSIGNORS.stream().anyMatch(assignor -> assignors.contains(assignor.getName()));
        return eager ? Protocol.EAGER : Protocol.COOPERATIVE;
    }

    private static int number(Map<?, ?> config, String name) {
        return (Integer) Objects.requireNonNull(read(config, name), name);
    }

    private static @Nullable Object read(Map<?, ?> config, String name) {
        ConfigDef.ConfigKey key =
                Objects.requireNonNull(DEFINITIONS.configKeys().get(name), name);
        Object value = config.get(name);
        return value != null ? ConfigDef.parseType(name, value, key.type) : key.defaultValue;
    }
}
