package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.ChildJvm;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A service in its own process is sent SIGKILL under load, while a stuck key holds each committed offset at 0. */
@SideBySide
class CrashTest {

    private static final String HANDLED = "handled ";
    private static final String COMMITTED = "committed";

    @AutoClose
    final KeyedWork work = new KeyedWork();

    final Scenario scenario = work.scenario;

    @Test
    void nothingIsLostAndOnlyWhatFinishedSinceTheLastCommitsIsRepeated() {
        work.send(6000);
        List<String> lines;
        List<String> arguments =
                List.of(scenario.broker().address(), scenario.topic().name(), scenario.group());
        try (ChildJvm child = new ChildJvm(Child.class, arguments, this::read)) {
            scenario.awaitHandled(2000);
            child.close();
            assertThat(child.awaitExit()).isEqualTo(137);
            lines = child.lines();
        }
        assertThat(scenario.committed().values()).containsOnly(0L);

        work.service(32).onRecord(record -> work.handle(record, 1)).start();

        List<RecordId> repeated = work.finishSafely().repeated();
        // A commit is read off the workers after the one before it was answered. Each worker may have been between the
        // end of a call and its next poll just then.
        List<String> confirmed = lines.subList(0, lines.lastIndexOf(COMMITTED));
        List<RecordId> covered = confirmed.subList(0, confirmed.lastIndexOf(COMMITTED)).stream()
                .filter(line -> line.startsWith(HANDLED))
                .map(this::recordOf)
                .toList();
        assertThat(covered).hasSizeGreaterThan(500);
        assertThat(repeated.stream().filter(Set.copyOf(covered)::contains)).hasSizeLessThanOrEqualTo(32);
        System.out.printf(
                "kill -9 after %d records: %d repeated%n",
                lines.stream().filter(line -> line.startsWith(HANDLED)).count(), repeated.size());
    }

    private void read(String line) {
        if (line.startsWith(HANDLED)) {
            long now = System.nanoTime();
            scenario.ledger().add(new Handling("child/1", recordOf(line), now, now));
        }
    }

    private RecordId recordOf(String line) {
        String[] words = line.split(" ");
        return work.id(Integer.parseInt(words[1]), Long.parseLong(words[2]));
    }

    static final class Child {

        public static void main(String[] arguments) {
            new ServiceBuilder("child", arguments[0], arguments[1], arguments[2], new Ledger())
                    .watchdog("workers", 32)
                    .containerProperties(properties -> {
                        properties.setSyncCommits(false);
                        properties.setCommitCallback(
                                (offsets, failure) -> System.out.println(failure == null ? COMMITTED : failure));
                    })
                    .onRecord(record -> {
                        Wait.sleep(record.offset() == 0 ? 120_000 : 25);
                        System.out.println(HANDLED + record.partition() + " " + record.offset());
                    })
                    .start();
        }
    }
}
