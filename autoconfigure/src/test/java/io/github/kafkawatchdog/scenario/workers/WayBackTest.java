package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.util.Assert;

/** Going back from workers, which have finished all but record 3 and its key's later ones. */
@SideBySide
class WayBackTest {

    private static final int RECORDS = 1000;
    private static final int OF_ONE_KEY = RECORDS / KeyedWork.KEYS;

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;

    volatile boolean failing = true;

    private ServiceBuilder service(int workers) {
        return work.service(workers)
                .container(container -> container.setCommonErrorHandler(work.recovering(100, Long.MAX_VALUE)))
                .onRecord(record -> work.attempt(record, attempt -> {
                    Assert.state(record.offset() != 3 || !failing, "not yet");
                    scenario.handle(record, 0);
                }));
    }

    private Service startWorkers() {
        work.send(RECORDS);
        Service workers = service(8).start();
        scenario.awaitHandled(RECORDS - OF_ONE_KEY);
        Wait.until("the report of what is remembered", () -> remembered(workers) == RECORDS - OF_ONE_KEY - 3);
        return workers;
    }

    private static long remembered(Service service) {
        return service.bean(KafkaWatchdog.class)
                .consumers()
                .get(0)
                .work()
                .workers()
                .finishedAheadOfCommit();
    }

    @Test
    void oneThreadThenObserveThenNoStarterRepeatNothing() {
        startWorkers().close();

        int attempts = work.attempts(work.id(0, 3));
        Service oneThread = service(1).start();
        Wait.until("attempts on one thread", () -> work.attempts(work.id(0, 3)) > attempts + 1);
        failing = false;
        work.finishCleanly();
        assertThat(work.commitOf(0).metadata()).isEmpty();

        oneThread.bean(ConsumerRegistry.class).controls().switchMode("orders", true, null);
        work.send(100);
        work.finishCleanly();
        oneThread.close();

        work.send(100);
        service(1).stock().start();
        work.finishCleanly();
        assertThat(work.handled()).isEqualTo(RECORDS + 200);
    }

    @Test
    void removalIsFreeOnceNothingIsRemembered() {
        Service workers = startWorkers();

        failing = false;
        Wait.until("nothing to be remembered", () -> remembered(workers) == 0);
        workers.close();

        work.send(100);
        service(1).stock().start();
        work.finishCleanly();
    }

    @Test
    void goingStraightToObserveRepeatsWhatIsRememberedAndSaysHowMany() {
        Service workers = startWorkers();
        long remembered = remembered(workers);
        workers.close();
        failing = false;

        service(1).watchdog("mode", "observe").start();

        assertThat(work.finishSafely().repeated()).hasSize((int) remembered);
        assertThat(Logs.containing("Up to %d records of %s"
                        .formatted(remembered, scenario.topic().partition(0))))
                .hasSize(1);
    }
}
