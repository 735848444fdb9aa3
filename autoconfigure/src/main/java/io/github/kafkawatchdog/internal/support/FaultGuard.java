package io.github.kafkawatchdog.internal.support;

import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs code that only reports, so that a meter, an appender or an event listener can never stop a consumer. */
public final class FaultGuard {

    private static final Logger log = LoggerFactory.getLogger(FaultGuard.class);
    private static final AtomicLong faults = new AtomicLong();

    private FaultGuard() {}

    public static void run(Runnable reporting) {
        try {
            reporting.run();
        } catch (Throwable fault) {
            note(fault);
        }
    }

    /** Logs the 1st, 2nd, 4th, 8th... fault, since one that comes with every poll would flood the log. */
    public static void note(Throwable fault) {
        long count = faults.incrementAndGet();
        if (Long.bitCount(count) == 1) {
            try {
                log.warn(
                        "Kafka Watchdog failed to update a meter, write a log line or publish an event (failure {};"
                                + " only the 1st, 2nd, 4th, 8th and so on are logged). Records are still delivered and"
                                + " committed. The exception shows whether one of your event listeners or meter"
                                + " filters threw it.",
                        count,
                        fault);
            } catch (Throwable appenderFault) {
                // The log itself is what fails, so there is nowhere left to say so.
            }
        }
    }
}
