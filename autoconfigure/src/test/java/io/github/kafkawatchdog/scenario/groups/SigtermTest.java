package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.ChildJvm;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ConsumerStoppedEvent;

/** A process is told to stop in the middle of a 40 s poll, with every timeout at Kafka's default. */
@SideBySide
class SigtermTest {

    private static final String HANDLED = "handled ";
    private static final String STOPPED = "stopped";

    @AutoClose
    final Scenario scenario = new Scenario();

    final CompletableFuture<Long> stoppedAt = new CompletableFuture<>();

    @ParameterizedTest
    @EnumSource
    void theListenerStopsAfterItsRunningCallWithItsWorkCommitted(Listener listener) {
        scenario.topic().send(1000);
        List<String> arguments =
                List.of(scenario.broker().address(), scenario.topic().name(), scenario.group(), listener.name());
        try (ChildJvm child = new ChildJvm(Child.class, arguments, this::read)) {
            scenario.awaitHandled(30);

            long signalledAt = System.nanoTime();
            child.terminate();

            assertThat(child.awaitExit()).isEqualTo(143);
            Duration took = Duration.ofNanos(Wait.result(stoppedAt) - signalledAt);
            System.out.printf("Stop on SIGTERM, %s listener: %d ms%n", listener, took.toMillis());
            Duration call = listener == Listener.RECORD ? Duration.ofMillis(Defaults.RECORD_MILLIS) : Defaults.SLICE;
            assertThat(took).isLessThan(call.plusSeconds(2));
        }
        assertThat(scenario.committed().values().stream()
                        .mapToLong(Long::longValue)
                        .sum())
                .isEqualTo(scenario.ledger().handled());
        assertThat(scenario.members()).isZero();

        scenario.service().onRecord(record -> scenario.handle(record, 0)).start();
        scenario.finish().assertClean();
    }

    private void read(String line) {
        long now = System.nanoTime();
        if (line.startsWith(HANDLED)) {
            String[] words = line.split(" ");
            RecordId record =
                    new RecordId(scenario.topic().partition(Integer.parseInt(words[1])), Long.parseLong(words[2]));
            scenario.ledger().add(new Handling("child/1", record, now, now));
        } else if (line.equals(STOPPED)) {
            stoppedAt.complete(now);
        }
    }

    static final class Child {

        public static void main(String[] arguments) {
            ServiceBuilder service =
                    new ServiceBuilder("child", arguments[0], arguments[1], arguments[2], new Ledger());
            Listener.valueOf(arguments[3])
                    .of(Defaults.of(service), record -> {
                        Wait.sleep(Defaults.RECORD_MILLIS);
                        System.out.println(HANDLED + record.partition() + " " + record.offset());
                    })
                    .context(context -> context.addApplicationListener(event -> {
                        if (event instanceof ConsumerStoppedEvent) {
                            System.out.println(STOPPED);
                        }
                    }))
                    .start();
        }
    }
}
