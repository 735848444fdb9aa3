package io.github.kafkawatchdog.sample.replay;

import java.time.Duration;

/** Health over time as one character a second, each the worst status seen in that second. */
final class HealthStrip {

    static final String LEGEND = ". UP   ! DEGRADED   X DOWN";

    /** From best to worst. */
    private static final String MARKS = ".!X";

    private final StringBuilder strip = new StringBuilder();

    void add(Duration elapsed, String status) {
        char mark =
                switch (status) {
                    case "UP" -> '.';
                    case "DEGRADED" -> '!';
                    default -> 'X';
                };
        int second = (int) elapsed.toSeconds();
        while (strip.length() <= second) {
            strip.append(mark);
        }
        if (MARKS.indexOf(mark) > MARKS.indexOf(strip.charAt(second))) {
            strip.setCharAt(second, mark);
        }
    }

    @Override
    public String toString() {
        return strip.toString();
    }
}
