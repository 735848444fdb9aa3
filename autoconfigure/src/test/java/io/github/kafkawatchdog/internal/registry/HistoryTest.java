package io.github.kafkawatchdog.internal.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryTest {

    private static final ConsumerId ID = new ConsumerId("orders", "shop", "client");

    private final History history = new History();

    @Test
    void aFloodOfRestartsDoesNotPushTheEvictionOut() {
        Departure eviction = departure(Cause.POLL_TIMEOUT, 0);
        history.add(eviction);
        history.add(rebalance(0, Duration.ZERO));
        for (int second = 1; second <= 1000; second++) {
            history.add(departure(Cause.GRACEFUL, second));
            history.add(rebalance(second, null));
        }

        assertThat(history.events()).hasSize(1 + 2 * History.OF_EACH_KIND).startsWith(eviction);
    }

    @Test
    void aReturnCompletesTheTimeOutOfTheGroup() {
        history.add(departure(Cause.POLL_TIMEOUT, 0));
        history.add(rebalance(9, Duration.ofSeconds(9)));

        assertThat(((Departure) history.events().get(0)).timeOutOfGroup()).hasSeconds(9);
    }

    @Test
    void theTimeOutOfTheGroupGrowsUntilTheConsumerIsGone() {
        history.add(new Departure(
                ID, Instant.now().minusSeconds(7), Cause.POLL_TIMEOUT, "", "", Duration.ofMillis(300), List.of(), 0L));
        assertThat(((Departure) history.events().get(0)).timeOutOfGroup())
                .isGreaterThanOrEqualTo(Duration.ofMillis(7300));

        history.retired(ID);
        List<WatchdogEvent> then = history.events();
        Wait.sleep(2);

        assertThat(history.events()).isEqualTo(then);
    }

    private static Departure departure(Cause cause, int second) {
        return new Departure(ID, Instant.ofEpochSecond(second), cause, "", "", Duration.ZERO, List.of(), 0L);
    }

    private static Rebalance rebalance(int second, Duration timeOut) {
        return new Rebalance(ID, Instant.ofEpochSecond(second), Duration.ZERO, "unknown", 1, List.of(), timeOut);
    }
}
