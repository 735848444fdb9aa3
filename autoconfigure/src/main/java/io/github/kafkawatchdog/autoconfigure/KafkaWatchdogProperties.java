package io.github.kafkawatchdog.autoconfigure;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code kafka.watchdog} settings, as typed. They are parsed in one place, so that global and per-listener values
 * take the same spellings and give the same errors.
 *
 * @param enabled Whether to watch consumers. When false all are left untouched, whatever a listener's own settings say, and beans and health groups that name the watchdog still start.
 * @param mode Whether to protect consumers, or only observe them and never change what is delivered.
 * @param budget Longest that dispatch goes on before the consumer polls again: a share of max.poll.interval.ms (40%, 0.4) or a duration (120s).
 * @param warnAt Gap at which health turns DEGRADED: a share of max.poll.interval.ms (60%, 0.6) or a duration (3m).
 * @param window How far back the P99 and health look. Defaults to twice max.poll.interval.ms.
 * @param keepAlive How long one listener call may keep its membership, such as 30m. Off unless set.
 * @param worstStatus Worst status that health reports. Defaults to DOWN, or DEGRADED in observe mode.
 * @param workers How many calls of a listener may run at once, for each of its consumers: a number, or auto for as many as its dependency answers well. The listener must be thread-safe.
 * @param maxWorkers The most calls at once that workers=auto takes.
 * @param order What workers run one at a time, in offset order: each key of a partition, each partition, or none. Defaults to key where that is safe for the listener, and otherwise to partition.
 * @param rate The most records that the whole group hands to a listener, retries included, such as 200/s, 600/m or 5000/h.
 * @param outage How long to wait for a dependency that fails every call before the error handler may give records up, such as 30m.
 * @param maxDelay How long a record may wait for its call before health turns DEGRADED, such as 5m.
 * @param listeners Any of these settings for one listener id or group id, as listeners.orders.budget.
 */
@ConfigurationProperties(KafkaWatchdogProperties.PREFIX)
public record KafkaWatchdogProperties(
        @DefaultValue("true") String enabled,
        @DefaultValue("protect") String mode,
        @DefaultValue("40%") String budget,
        @DefaultValue("60%") String warnAt,
        @Nullable String window,
        @Nullable String keepAlive,
        @Nullable String worstStatus,
        @DefaultValue("1") String workers,
        @DefaultValue("256") String maxWorkers,
        @Nullable String order,
        @DefaultValue("none") String rate,
        @DefaultValue("none") String outage,
        @DefaultValue("none") String maxDelay,
        @DefaultValue Map<String, String> listeners) {

    static final String PREFIX = "kafka.watchdog";
}
