package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Reports of consumers that do not exist. */
public final class Reports {

    private Reports() {}

    public static ConsumerReport of(String listener, Condition condition, Finding... findings) {
        return of(new ConsumerId(listener, "shop", listener + "-0"), condition, findings);
    }

    static ConsumerReport of(ConsumerId id, Condition condition, Finding... findings) {
        return of(id, condition, work(9, new ConsumerReport.Lag(null, null, null, null), 0), findings);
    }

    static ConsumerReport.Work work(long backlog, ConsumerReport.Lag lag, long finishedAhead) {
        return new ConsumerReport.Work(
                Dispatch.CUT,
                "a record listener",
                Phase.LISTENER,
                new InHand("t", 3, 1207, 1),
                7,
                Duration.ofSeconds(1),
                backlog,
                lag,
                new ConsumerReport.Calls(List.of(), List.of()),
                finishedAhead,
                null,
                null);
    }

    static ConsumerReport of(ConsumerId id, Condition condition, ConsumerReport.Work work, Finding... findings) {
        Duration second = Duration.ofSeconds(1);
        return new ConsumerReport(
                id,
                condition,
                List.of(findings),
                new ConsumerReport.Gap(
                        second,
                        Duration.ofSeconds(300),
                        Duration.ofSeconds(180),
                        second,
                        Duration.ofSeconds(2),
                        Duration.ofSeconds(40),
                        false),
                work,
                new ConsumerReport.Group(
                        GroupState.STABLE, "eager", "m", 1, List.of(new TopicPartition("t", 3)), second),
                new ConsumerReport.Commits(1, second, Map.of()),
                Map.of("mode", "protect"));
    }
}
