package io.github.kafkawatchdog.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.client.WorkersView.HeldBy;
import io.github.kafkawatchdog.internal.monitor.Backlog;
import io.github.kafkawatchdog.internal.settings.Order;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpeedupTest {

    private static final long COST = Duration.ofMillis(80).toNanos();
    private static final Backlog.Trend TWICE_TOO_SLOW = new Backlog.Trend(0, 9000, 1, 200, 100);

    private final FakeWorkers workers = new FakeWorkers();

    @ParameterizedTest
    @CsvSource({
        "WORKERS, false, 'All 8 workers are busy. Set kafka.watchdog.listeners.orders.workers=auto'",
        "WORKERS, true, workers=auto is at 8 and still growing",
        "MAX_WORKERS, true, Raise kafka.watchdog.listeners.orders.max-workers",
        "DEPENDENCY, true, more workers or instances would not help. Give it more capacity",
        "CONNECTION_POOL, false, Enlarge the pool",
        "RATE, false, Raise kafka.watchdog.listeners.orders.rate",
        "NOTHING, false, Spread the traffic over more keys"
    })
    void namesWhatHoldsTheListenerBackAndNeverANumberOfWorkersToSet(HeldBy heldBy, boolean auto, String advice) {
        workers.unfinished = 1000;
        workers.limit = new WorkersView.Limit(8, 8, auto, null, heldBy);

        assertThat(speedup().advice(TWICE_TOO_SLOW)).contains(advice).doesNotContainPattern("\\.workers=\\d");
    }

    @Test
    void aHotKeyIsNamedUnlessTheRateIsTheLimit() {
        workers.unfinished = 1000;
        workers.hottestKeyRecords = 800;
        assertThat(speedup().describeHotKey()).contains("One key has 80% of the records of orders-3");
        assertThat(speedup().advice(TWICE_TOO_SLOW)).contains("would not help", "cut the 80ms a record to under 40ms");

        workers.limit = new WorkersView.Limit(8, 8, false, 100.0, HeldBy.RATE);
        assertThat(speedup().describeHotKey()).isEmpty();
    }

    @Test
    void oneWorkerForAnOutageSettingIsAdvisedAsOneThreadIs() {
        workers.unfinished = 1000;
        workers.hottestKeyRecords = 1000;
        workers.order = Order.PARTITION;
        workers.limit = new WorkersView.Limit(1, 1, false, null, HeldBy.NOTHING);

        assertThat(speedup().advice(new Backlog.Trend(0, 9000, 1, 25, 12.5)))
                .contains("If the listener is thread-safe", "workers=auto");
        assertThat(speedup().describeHotKey()).isEmpty();
    }

    private Speedup speedup() {
        return new Speedup("orders", FakeWorkers.plan(null, Map.of()), workers.snapshot(), COST);
    }
}
