package io.github.kafkawatchdog.scenario.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.kafka.event.ConsumerPausedEvent;
import org.springframework.kafka.listener.AcknowledgingMessageListener;

/** Spring pauses a consumer until a whole poll is acknowledged, which here takes longer than a stall may. */
@SideBySide
class AsyncAcksTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    @AutoClose("shutdownNow")
    final ExecutorService worker = Executors.newSingleThreadExecutor();

    @AutoClose("shutdownNow")
    final ScheduledExecutorService acks = Executors.newSingleThreadScheduledExecutor();

    /** Each ack wakes the consumer, so a commit that is slower than the acks never returns. */
    @ParameterizedTest(name = "{0}, and a commit takes {1} ms more")
    @CsvSource({"protect, 0", "observe, 150"})
    void acksThatKeepArrivingOutOfOrderAreNoStall(String mode, int commitDelay) {

        scenario.topic().send(450);

        Service service = scenario.service()
                .watchdog("mode", mode)
                .property("spring.kafka.listener.ack-mode", "manual")
                .property("spring.kafka.listener.async-acks", true)
                .decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
                    Wait.sleep(method.getName().equals("commitSync") ? commitDelay : 0);

                    return Calls.forward(client, method, args);
                }))
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> worker.execute(() -> {
                    scenario.handle(record, 20);
                    acks.schedule(() -> ack.acknowledge(), record.offset() * 37 % 91, TimeUnit.MILLISECONDS);
                }))
                .start();

        scenario.awaitHandled(450);

        assertThat(service.events(ConsumerPausedEvent.class)).isNotEmpty();
        assertThat(service.events(Warning.class)).isEmpty();
    }
}
