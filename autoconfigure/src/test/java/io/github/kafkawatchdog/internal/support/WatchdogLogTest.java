package io.github.kafkawatchdog.internal.support;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatchdogLogTest {

    private static final Instant NOW = Instant.EPOCH;
    private static final Duration SEVEN_SECONDS = Duration.ofSeconds(7);
    private static final List<TopicPartition> PARTITIONS = List.of(new TopicPartition("orders", 3));

    private final String client = UUID.randomUUID().toString();
    private final ConsumerId id = new ConsumerId("orders", "shop", client);

    @ParameterizedTest
    @CsvSource({
        "10, \\n",
        "13, \\r",
        "9, \\t",
        "0, \\u0000",
        "27, \\u001b",
        "133, \\u0085",
        "8232, \\u2028",
        "8238, \\u202e"
    })
    void aControlCharacterInAnyTextStaysOnItsLine(int character, String escaped) {
        String text = "a" + (char) character + "b";
        ConsumerId odd = new ConsumerId(text, text, client);

        WatchdogLog.info(odd, text);
        WatchdogLog.warn(odd, text);
        WatchdogLog.event(new Warning(odd, NOW, Problem.STALLED, text, Phase.POLL, null, text, List.of()));
        WatchdogLog.event(new Recovery(odd, NOW, Problem.STALLED, SEVEN_SECONDS));
        WatchdogLog.event(new Rebalance(odd, NOW, SEVEN_SECONDS, text, 1, PARTITIONS, null));
        WatchdogLog.event(new Departure(odd, NOW, Cause.GRACEFUL, text, text, SEVEN_SECONDS, PARTITIONS, null));
        WatchdogLog.event(new Departure(odd, NOW, Cause.UNKNOWN, text, text, SEVEN_SECONDS, PARTITIONS, null));

        assertThat(Logs.containing(client))
                .hasSize(7)
                .allSatisfy(line -> assertThat(line)
                        .contains("listener=a" + escaped + "b group=a" + escaped + "b")
                        .doesNotContain(String.valueOf((char) character)));
    }

    @Test
    void aWarningSaysWhoWhatAndWhatToDoWithOneMoreLineForEachOfItsStack() {
        Warning warning = new Warning(
                id,
                NOW,
                Problem.SLOW_GAP,
                "No poll for 3s of 4s. gap=3s",
                Phase.LISTENER,
                new InHand("orders", 3, 1207, 1),
                "Give \"it\" a timeout.",
                List.of("thread \"a\nb\"", "at Shop.pay"));

        assertThat(logged(warning).lines())
                .containsExactly(
                        "WARN Poll gap is near its limit: WHO problem=slow-gap - No poll for 3s of 4s. gap=3s"
                                + " phase=listener record=orders-3@1207 advice=\"Give \\\"it\\\" a timeout.\""
                                + " runbook=docs/runbook.md#slow-gap",
                        "\tthread \"a\\nb\"",
                        "\tat Shop.pay");
    }

    @Test
    void anEvictionDoesNotPassOffTheTimeSoFarAsTheWholeAbsence() {
        Duration soFar = Duration.ofMillis(370);

        assertThat(logged(new Departure(id, NOW, Cause.POLL_TIMEOUT, "gap=4s", "Hurry.", soFar, PARTITIONS, 12L)))
                .isEqualTo("ERROR Left the group: WHO did not call poll() within max.poll.interval.ms. Up to 12"
                        + " uncommitted records will be delivered again. cause=poll-timeout evidence=\"gap=4s\""
                        + " partitions=[orders-3] uncommitted=12 out-of-group=370ms (so far; if it returns, its"
                        + " Rebalanced line has the total) advice=\"Hurry.\" runbook=docs/runbook.md#poll-timeout");
        assertThat(logged(new Rebalance(id, NOW, soFar, "return", 5, PARTITIONS, SEVEN_SECONDS)))
                .isEqualTo("INFO Rebalanced: WHO is back after 7s out of the group, and now owns 1 partition."
                        + " trigger=\"return\" duration=370ms out-of-group=7s generation=5 partitions=[orders-3]");
    }

    @Test
    void anUnknownTriggerIsExplained() {
        assertThat(logged(new Rebalance(id, NOW, SEVEN_SECONDS, "unknown", 5, PARTITIONS, null)))
                .contains("WHO now owns 1 partition. The group began this rebalance")
                .doesNotContain("unknown");
    }

    @Test
    void aRecoverySaysWhatIsRightAgain() {
        assertThat(logged(new Recovery(id, NOW, Problem.STALLED, SEVEN_SECONDS)))
                .isEqualTo("INFO Recovered: WHO makes progress again, 7s after the warning. problem=stalled lasted=7s");
    }

    @Test
    void everyRunbookLinkLeadsToASection() throws IOException {
        List<String> sections = Files.readAllLines(Path.of("../docs/runbook.md")).stream()
                .filter(line -> line.startsWith("### "))
                .map(line -> "docs/runbook.md#" + line.substring(4).toLowerCase(Locale.ROOT))
                .toList();

        assertThat(Arrays.stream(Problem.values()).map(Problem::runbook)).isSubsetOf(sections);
        assertThat(Arrays.stream(Cause.values()).map(Formats::runbook)).isSubsetOf(sections);
    }

    @Test
    void nothingLogsPastIt() {
        noClasses()
                .that()
                .doNotBelongToAnyOf(WatchdogLog.class, FaultGuard.class)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.slf4j..", "org.apache.commons.logging..", "java.util.logging..")
                .check(new ClassFileImporter()
                        .withImportOption(location -> !location.contains("/test-classes/"))
                        .importPackages("io.github.kafkawatchdog"));
    }

    private String logged(WatchdogEvent event) {
        WatchdogLog.event(event);
        List<String> lines = Logs.containing(client);
        return lines.get(lines.size() - 1).replace(id.toString(), "WHO");
    }
}
