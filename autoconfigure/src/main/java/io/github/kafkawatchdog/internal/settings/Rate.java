package io.github.kafkawatchdog.internal.settings;

import java.math.BigDecimal;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The most records that a whole group hands to a listener in a second, a minute, an hour or a day. */
public record Rate(double records, ChronoUnit per) {

    /** No limit. It is a value of its own so that a listener can turn off an inherited rate. */
    public static final Rate NONE = new Rate(Double.POSITIVE_INFINITY, ChronoUnit.SECONDS);

    private static final Pattern FORM = Pattern.compile("([+-]?[\\d.,'_ ]+)(?:(?:/|per)(.*))?");
    private static final String FIX =
            "Write a number of records per s, m, h or d, such as 200/s, 600/m or 5000/h, or none for no limit.";
    private static final double MOST_A_SECOND = 1e9;
    private static final double LEAST_A_SECOND =
            1.0 / ChronoUnit.DAYS.getDuration().toSeconds();

    /** Reads {@code 200/s}, {@code 12000 per minute} or {@code none}, or throws {@link InvalidValueException}. */
    public static Rate parse(String typed) {
        if (TypedText.meansNone(typed)) {
            return NONE;
        }
        Matcher parts = FORM.matcher(TypedText.normalize(typed));
        if (!parts.matches()) {
            throw invalid(typed, "which is not a rate", FIX);
        }
        double records = records(parts.group(1), typed);
        if (parts.group(2) == null) {
            throw invalid(typed, "which could be per second, minute or hour", FIX);
        }
        Rate rate = new Rate(records, unit(parts.group(2), typed));
        if (rate.perSecond() < LEAST_A_SECOND || rate.perSecond() > MOST_A_SECOND) {
            throw invalid(typed, "which is not between one a day and a billion a second", FIX);
        }
        return rate;
    }

    private static double records(String number, String typed) {
        // 1.000 and 1,000 are each a thousand in some countries, and one in others.
        if (!number.matches("[+-]?(\\d+\\.?\\d*|\\.\\d+)") || number.matches("\\+?[1-9]\\d{0,2}\\.\\d{3}")) {
            throw invalid(
                    typed,
                    "whose number could be read in more than one way",
                    "Write it with no thousands separator, and with a point before a fraction: 12000/m, 2.5/s.");
        }
        double records = Double.parseDouble(number);
        if (records <= 0) {
            throw invalid(typed, "which would let no record through", FIX);
        }
        return records;
    }

    private static ChronoUnit unit(String unit, String typed) {
        return switch (unit.replaceFirst("^1", "")) {
            case "s", "sec", "secs", "second", "seconds" -> ChronoUnit.SECONDS;
            case "m", "min", "mins", "minute", "minutes" -> ChronoUnit.MINUTES;
            case "h", "hr", "hrs", "hour", "hours" -> ChronoUnit.HOURS;
            case "d", "day", "days" -> ChronoUnit.DAYS;
            default -> throw invalid(typed, "whose unit is not a second, a minute, an hour or a day", FIX);
        };
    }

    private static InvalidValueException invalid(String typed, String problem, String fix) {
        return new InvalidValueException("rate", typed, problem, fix);
    }

    public boolean isNone() {
        return Double.isInfinite(records);
    }

    /** Infinite for {@link #NONE}. */
    public double perSecond() {
        return records / per.getDuration().toSeconds();
    }

    @Override
    public String toString() {
        return isNone()
                ? "none"
                : BigDecimal.valueOf(records).stripTrailingZeros().toPlainString() + "/"
                        + per.name().substring(0, 1).toLowerCase(Locale.ROOT);
    }
}
