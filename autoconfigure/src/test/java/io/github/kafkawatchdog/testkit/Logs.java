package io.github.kafkawatchdog.testkit;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The watchdog's latest log lines in this JVM, each as {@code LEVEL message}. */
public final class Logs extends AppenderBase<ILoggingEvent> {

    private static final int CAPACITY = 20_000;
    private static final Deque<String> LINES = new ArrayDeque<>();

    /** Scenarios share the log, so look for something of your own, such as the group. */
    public static List<String> containing(String text) {
        synchronized (LINES) {
            return LINES.stream().filter(line -> line.contains(text)).toList();
        }
    }

    @Override
    protected void append(ILoggingEvent event) {
        String line = event.getLevel() + " " + event.getFormattedMessage();
        synchronized (LINES) {
            if (LINES.size() == CAPACITY) {
                LINES.removeFirst();
            }
            LINES.addLast(line);
        }
    }
}
