package io.github.kafkawatchdog.sample.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SlowDownstreamTest {

    private final ChargeLog charges = new ChargeLog();
    private final SlowDownstream downstream = new SlowDownstream(charges, Duration.ofHours(1), Clock.systemUTC());
    private final Downstream client = downstream.clientFor("instance-1", "auto");

    @AutoClose("shutdownNow")
    private final ExecutorService callers = Executors.newCachedThreadPool();

    @Test
    void callsOverTheCapacityQueueUntilThereIsRoom() {
        downstream.capacity(2);
        IntStream.range(0, 5)
                .forEach(id -> callers.submit(() -> {
                    client.charge(new Order(id, 100));
                    return null;
                }));
        await().until(() -> downstream.calls() == 5 && charges.totals().handled() == 2);

        downstream.capacity(4);
        await().until(() -> charges.totals().handled() == 4);

        downstream.endDelays();
        await().until(() -> downstream.calls() == 0);
        assertThat(charges.totals().handled()).isEqualTo(5);
    }

    @Test
    void whileItIsAwayACallFailsAndChargesNothing() throws InterruptedException {
        downstream.endDelays();
        downstream.away(true);

        assertThatThrownBy(() -> client.charge(new Order(0, 100))).isInstanceOf(SlowDownstream.AwayException.class);
        assertThat(charges.hasHandled(0)).isFalse();

        downstream.away(false);
        client.charge(new Order(0, 100));
        assertThat(charges.hasHandled(0)).isTrue();
    }
}
