package io.github.kafkawatchdog.scenario.offsets;

import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.SideBySide;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A client cannot be polled from an interrupted thread, but a stock container still finishes the batch that it has. */
@SideBySide
class InterruptFlagTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @Test
    void whatWasFetchedIsHandledAllTheSame() {
        scenario.topic().send(30);
        scenario.service()
                .onRecord(record -> {
                    Thread.interrupted();
                    scenario.handle(record, 50);
                    if (record.offset() >= 5 && record.offset() < 29) {
                        Thread.currentThread().interrupt();
                    }
                })
                .start();

        scenario.finish().assertClean();
    }
}
