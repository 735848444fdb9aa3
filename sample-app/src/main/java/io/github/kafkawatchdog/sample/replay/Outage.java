package io.github.kafkawatchdog.sample.replay;

import java.time.Duration;

/** The timetable of a run with an outage. Orders arrive before it, during it, and for a second after it. */
final class Outage {

    static final Duration START = Duration.ofSeconds(2);
    static final Duration LENGTH = Duration.ofSeconds(6);
    static final Duration LAST_ORDER = START.plus(LENGTH).plusSeconds(1);

    private Outage() {}

    static boolean isOn(Duration elapsed) {
        return elapsed.compareTo(START) >= 0 && elapsed.compareTo(START.plus(LENGTH)) < 0;
    }
}
