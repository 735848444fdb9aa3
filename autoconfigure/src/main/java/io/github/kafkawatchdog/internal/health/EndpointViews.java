package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Reports and events as plain maps, which read the same under every JSON library and need no reflection. */
final class EndpointViews {

    private EndpointViews() {}

    static Map<String, Object> health(ConsumerReport report) {
        ConsumerReport.Gap gap = report.gap();
        return who(report.id())
                .with("status", report.condition().name())
                .with(
                        "problems",
                        report.findings().stream()
                                .map(it -> new View()
                                        .with("problem", it.problem().label())
                                        .with("detail", it.detail())
                                        .map)
                                .toList())
                .with("gapMs", gap.current().toMillis())
                .with("p99Ms", gap.p99().toMillis())
                .with("uncutGapMs", gap.uncut().toMillis())
                .with("warnAtMs", gap.warnAt().toMillis())
                .with("limitMs", gap.limit().toMillis())
                .with("keptAlive", gap.keptAlive())
                .with("dispatch", report.work().dispatch().label())
                .with("why", report.work().why())
                .map;
    }

    static Map<String, Object> of(ConsumerReport report) {
        ConsumerReport.Work work = report.work();
        ConsumerReport.Group group = report.group();
        Map<String, Long> failures = new TreeMap<>();
        report.commits().failures().forEach((kind, count) -> failures.put(kind.label(), count));
        View view = new View();
        view.map.putAll(health(report));
        return view.with("maxGapMs", report.gap().max().toMillis())
                .with("phase", work.phase().label())
                .with("record", Objects.toString(work.inHand(), null))
                .with("held", work.held())
                .with("recordCostMs", work.recordCost().toNanos() / 1e6)
                .with("backlog", work.backlog())
                .with(
                        "coordinator",
                        new View()
                                .with("state", group.state().label())
                                .with("protocol", group.protocol())
                                .with("memberId", group.memberId())
                                .with("generation", group.generation())
                                .with("assignment", names(group.assignment()))
                                .with("lastHeartbeatMs", millis(group.lastHeartbeat()))
                                .map)
                .with(
                        "commits",
                        new View()
                                .with("count", report.commits().count())
                                .with(
                                        "lastLatencyMs",
                                        report.commits().lastLatency().toNanos() / 1e6)
                                .with("failures", failures)
                                .map)
                .with("settings", report.settings())
                .map;
    }

    static Map<String, Object> of(Unwatched container) {
        return new View().with("listener", container.listener()).with("why", container.why()).map;
    }

    static Map<String, Object> of(WatchdogEvent event) {
        View view = who(event.consumer())
                .with("at", event.at().toString())
                .with("type", event.getClass().getSimpleName().toLowerCase(Locale.ROOT));
        if (event instanceof Warning warning) {
            view.with("problem", warning.problem().label())
                    .with("detail", warning.detail())
                    .with("phase", warning.phase().label())
                    .with("record", Objects.toString(warning.inHand(), null))
                    .with("advice", warning.advice())
                    .with("stack", warning.stack());
        } else if (event instanceof Recovery recovery) {
            view.with("problem", recovery.problem().label())
                    .with("lastedMs", recovery.lasted().toMillis());
        } else if (event instanceof Rebalance rebalance) {
            view.with("durationMs", rebalance.duration().toMillis())
                    .with("trigger", rebalance.trigger())
                    .with("generation", rebalance.generation())
                    .with("assignment", names(rebalance.assignment()))
                    .with("outOfGroupMs", millis(rebalance.timeOutOfGroup()));
        } else if (event instanceof Departure departure) {
            view.with("cause", departure.cause().label())
                    .with("evidence", departure.evidence())
                    .with("advice", departure.advice())
                    .with("outOfGroupMs", departure.timeOutOfGroup().toMillis())
                    .with("partitions", names(departure.partitions()))
                    .with("uncommitted", departure.uncommitted());
        }
        return view.map;
    }

    private static View who(ConsumerId id) {
        return new View()
                .with("listener", id.listener())
                .with("group", id.group())
                .with("client", id.client());
    }

    private static List<String> names(List<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::toString).toList();
    }

    private static @Nullable Long millis(@Nullable Duration duration) {
        return duration != null ? duration.toMillis() : null;
    }

    /** Keeps its order, and leaves out what is unknown. */
    private static final class View {
        final Map<String, Object> map = new LinkedHashMap<>();

        View with(String name, @Nullable Object value) {
            if (value != null) {
                map.put(name, value);
            }
            return this;
        }
    }
}
