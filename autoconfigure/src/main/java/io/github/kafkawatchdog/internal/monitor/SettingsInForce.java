package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.KeepAliveStatus;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.internal.support.Formats;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/** One consumer's settings by name, with an operator's choices over them. */
final class SettingsInForce {

    private SettingsInForce() {}

    static Map<String, String> of(ConsumerMonitor monitor) {
        Plan plan = monitor.plan();
        Settings settings = plan.settings();
        ClientSettings client = plan.client();
        KeepAliveStatus keepAlive = monitor.view().keepAlive();
        String unset = keepAlive != null && keepAlive.isAutomatic() ? "automatic" : "off";
        Map<String, String> shown = new LinkedHashMap<>();
        shown.put("mode", settings.observe() ? "observe" : "protect");
        shown.put("budget", Formats.time(settings.budget()));
        shown.put("warn-at", Formats.time(settings.warnAt()));
        shown.put("window", Formats.time(settings.window()));
        shown.put("keep-alive", settings.keepAlive().isZero() ? unset : Formats.time(settings.keepAlive()));
        shown.put("worst-status", settings.worstStatus().name());
        if (settings.maxDelay() != null) {
            shown.put("max-delay", Formats.time(settings.maxDelay()));
        }
        WorkersState workers = monitor.work().workers();
        if (workers != null) {
            addWorkers(shown, settings, monitor.choices, workers.view().order());
        }
        shown.put(
                ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG,
                String.valueOf(client.interval().toMillis()));
        shown.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, String.valueOf(client.maxPollRecords()));
        if (client.isClassic()) {
            shown.put(
                    ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
                    String.valueOf(client.session().toMillis()));
            shown.put(
                    ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
                    String.valueOf(client.heartbeat().toMillis()));
        }
        shown.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, String.valueOf(client.autoCommit()));
        return Collections.unmodifiableMap(shown);
    }

    private static void addWorkers(Map<String, String> shown, Settings settings, Choices choices, Order order) {
        WorkerCount workers = Objects.requireNonNullElse(choices.workers(), settings.workerCount());
        Rate rate = choices.rate() != null ? choices.rate() : settings.rate();
        shown.put("workers", workers.toString());
        if (workers.isAuto()) {
            shown.put("max-workers", String.valueOf(settings.maxWorkers()));
        }
        shown.put("order", order.label());
        if (rate != null) {
            shown.put("rate", rate.toString());
        }
        if (settings.outage() != null) {
            shown.put("outage", Formats.time(settings.outage()));
        }
    }
}
