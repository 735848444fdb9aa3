package io.github.kafkawatchdog.internal.workers.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.settings.Order;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class NackUnderAutoTest {

    private final Scheduler<String, String> scheduler = Fixtures.scheduler(
            Fixtures.plan(8, Order.KEY, WorkerPlan.Delivery.SINGLE, WorkerPlan.Acks.AUTOMATIC), () -> 1);
    private long now;

    /** Makes one call of a second, and returns its offset. */
    private long call(Worker<String, String> worker, boolean nacks) {
        assertThat(scheduler.handOuts.handOut(worker, now)).isTrue();
        HandOut<String, String> handOut = worker.handOut;
        long offset = handOut.offsetAt(0);
        now += Duration.ofSeconds(1).toNanos();
        handOut.outcome.nacked = nacks;
        handOut.outcome.repeat = Outcome.Repeat.HERE;
        handOut.outcome.succeeded = nacks ? 0 : 1;
        handOut.outcome.doneBefore = nacks ? 0 : 1;
        handOut.outcome.result = Outcome.Result.HANDLED;
        scheduler.settle(worker, now);
        now += Duration.ofSeconds(1).toNanos();
        return offset;
    }

    @Test
    void onlyARecordsFirstNackLowersTheLimit() {
        scheduler.limit.setAutoWorkers();
        Fixtures.add(scheduler, Fixtures.ORDERS, 0, "abcdefgh");
        Worker<String, String> nacking = Fixtures.addWorker(scheduler);
        Worker<String, String> other = Fixtures.addWorker(scheduler);

        assertThat(call(nacking, true)).isZero();
        assertThat(scheduler.limit.calls(now)).isOne();
        for (int i = 0; i < 6; i++) {
            call(other, false);
        }
        assertThat(scheduler.limit.calls(now)).isEqualTo(2);

        assertThat(call(nacking, true)).isZero();
        assertThat(scheduler.limit.calls(now)).isEqualTo(2);
    }
}
