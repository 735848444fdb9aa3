package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A consumer as health and the endpoint show it. */
final class ConsumerViews {

    private ConsumerViews() {}

    /** For the health details. */
    static Map<String, Object> brief(ConsumerReport report) {
        return briefView(report).toMap();
    }

    /** For the endpoint. */
    static Map<String, Object> full(ConsumerReport report) {
        ConsumerReport.Work work = report.work();
        ConsumerReport.Outcomes outcomes = work.outcomes();
        return briefView(report)
                .millis("maxGapMs", report.gap().max())
                .label("phase", work.phase())
                .text("record", work.inHand())
                .with("held", work.held())
                .decimal("recordCostMs", work.recordCost().toNanos() / 1e6)
                .with("backlog", work.backlog())
                .millis("oldestRecordAgeMs", work.lag().oldestRecordAge())
                .millis("timeToDrainMs", work.lag().timeToDrain())
                .decimal("arrivedPerSecond", work.lag().arrivalRate())
                .decimal("handledPerSecond", work.lag().handlingRate())
                .with(
                        "calls",
                        work.calls().inFlight().stream()
                                .map(ConsumerViews::call)
                                .toList())
                .with(
                        "failing",
                        work.workers() != null
                                ? work.calls().failing().stream()
                                        .map(ConsumerViews::call)
                                        .toList()
                                : null)
                .with("finishedAheadOfCommit", work.finishedAheadOfCommit())
                .with("retries", outcomes != null ? outcomes.retries() : null)
                .with("givenUp", outcomes != null ? outcomes.givenUp() : null)
                .with("workers", workers(work.workers()))
                .with("coordinator", coordinator(report.group()))
                .with("commits", commits(report.commits()))
                .with("settings", report.settings())
                .toMap();
    }

    static Map<String, Object> unwatched(Unwatched container) {
        return new View()
                .with("listener", container.listener())
                .with("reason", container.why())
                .toMap();
    }

    private static View briefView(ConsumerReport report) {
        ConsumerReport.Gap gap = report.gap();
        return View.of(report.id())
                .with("status", report.condition().name())
                .with(
                        "problems",
                        report.findings().stream()
                                .map(finding -> problem(finding, report.work()))
                                .toList())
                .millis("gapMs", gap.current())
                .millis("p99Ms", gap.p99())
                .millis("warnAtMs", gap.warnAt())
                .millis("limitMs", gap.limit())
                .millis("gapWithoutWatchdogMs", gap.uncut())
                .with("keptAlive", gap.keptAlive())
                .label("dispatch", report.work().dispatch())
                .with("dispatchReason", report.work().why());
    }

    private static Map<String, Object> problem(Finding finding, ConsumerReport.Work work) {
        return new View()
                .label("problem", finding.problem())
                .with("detail", finding.detail())
                .text("record", work.inHand())
                .label("phase", work.phase())
                .with("advice", finding.advice())
                .with("runbook", finding.problem().runbook())
                .toMap();
    }

    private static @Nullable Map<String, Object> workers(ConsumerReport.@Nullable Workers workers) {
        if (workers == null) {
            return null;
        }
        return new View()
                .with("count", workers.count())
                .with("most", workers.most())
                .with("auto", workers.auto())
                .decimal("recordsPerSecond", workers.recordsPerSecond())
                .with("heldBy", workers.heldBy())
                .with("busy", workers.busy())
                .with("waitingRecords", workers.waiting())
                .with("finishedAheadOfCommit", workers.finishedAheadOfCommit())
                .with("blockedPartitions", workers.blockedPartitions())
                .with(
                        "blocked",
                        workers.blocked().stream().map(ConsumerViews::blocked).toList())
                .toMap();
    }

    private static Map<String, Object> blocked(ConsumerReport.Blocked blocked) {
        return new View()
                .text("behind", blocked.behind())
                .with("bound", blocked.bound())
                .millis("forMs", blocked.time())
                .toMap();
    }

    private static Map<String, Object> call(ConsumerReport.Call call) {
        InHand first = call.record();
        return new View()
                .text("record", new InHand(first.topic(), first.partition(), first.offset(), 1))
                .with("records", first.records())
                .millis("ageMs", call.age())
                .with("attempts", call.attempts())
                .with("holdsUpRebalance", call.holdsUpRebalance() ? true : null)
                .toMap();
    }

    private static Map<String, Object> coordinator(ConsumerReport.Group group) {
        return new View()
                .label("state", group.state())
                .with("protocol", group.protocol())
                .with("memberId", group.memberId())
                .with("generation", group.generation())
                .texts("assignment", group.assignment())
                .millis("lastHeartbeatMs", group.lastHeartbeat())
                .toMap();
    }

    private static Map<String, Object> commits(ConsumerReport.Commits commits) {
        Map<String, Long> failures = new TreeMap<>();
        commits.failures().forEach((kind, count) -> failures.put(kind.label(), count));
        return new View()
                .with("count", commits.count())
                .decimal("lastLatencyMs", commits.lastLatency().toNanos() / 1e6)
                .with("failures", failures)
                .toMap();
    }
}
