package io.github.kafkawatchdog.internal.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.testkit.Wait;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A member is lost after a gap just short of its 10 s interval. Its heartbeat is 100 ms. */
class NearMissTest {

    private static final TopicPartition PARTITION = FakeClient.PARTITIONS.get(0);

    private final CompletableFuture<Cause> cause = new CompletableFuture<>();

    @AutoClose
    private final Rig rig = new Rig(1, false, RebalanceCallbacks.NOBODY, event -> {
        if (event instanceof Departure departure) {
            cause.complete(departure.cause());
        }
    });

    @ParameterizedTest(name = "a poll of {0} ms and a gap of {1} ms: {2}")
    @CsvSource({"0,9950,POLL_TIMEOUT", "400,9650,POLL_TIMEOUT", "0,9650,UNKNOWN", "4000,8000,UNKNOWN"})
    void timeInsideThePollBeforeMayHaveCountedForTheClient(long poll, long gap, Cause expected) {
        FakeClient client = rig.client;
        Consumer<String, String> consumer = rig.consumer;
        rig.bind(
                false,
                Map.of(
                        "group.id",
                        "near",
                        "auto.offset.reset",
                        "earliest",
                        "max.poll.interval.ms",
                        10_000,
                        "heartbeat.interval.ms",
                        100));
        client.duringNextPoll.add(() -> client.assign(PARTITION));
        client.duringNextPoll.add(() -> pass(poll));
        consumer.poll(Duration.ofSeconds(5));

        pass(gap);
        client.duringNextPoll.add(() -> client.takeAway(PARTITION, true));
        consumer.poll(Duration.ZERO);

        assertThat(Wait.result(cause)).isEqualTo(expected);
    }

    private void pass(long millis) {
        rig.clock.addAndGet(TimeUnit.MILLISECONDS.toNanos(millis));
    }
}
