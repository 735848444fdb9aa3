package io.github.kafkawatchdog.bench.rig;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.NumberFormat;
import java.util.Arrays;
import java.util.Locale;

/** A sample, shown as its median and its range or, from eight values on, its quartiles. */
public final class Spread {

    private final double[] sorted;

    public Spread(double... values) {
        this.sorted = Arrays.stream(values).sorted().toArray();
    }

    public double median() {
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** A 95% confidence interval for the median, from the ranks alone. */
    public String confidence() {
        return between((int) Math.max(0, sorted.length / 2.0 - 0.98 * Math.sqrt(sorted.length) - 0.5));
    }

    @Override
    public String toString() {
        return digits(median()) + " (" + between(sorted.length < 8 ? 0 : sorted.length / 4) + ")";
    }

    private String between(int rank) {
        return digits(sorted[rank]) + "–" + digits(sorted[sorted.length - 1 - rank]);
    }

    /** Three significant digits. */
    static String digits(double value) {
        return Double.isFinite(value) ? grouped(new BigDecimal(value, new MathContext(3))) : "-";
    }

    static String grouped(Number value) {
        NumberFormat format = NumberFormat.getInstance(Locale.ENGLISH);
        format.setMinimumFractionDigits(value instanceof BigDecimal exact ? Math.min(3, exact.scale()) : 0);
        return format.format(value);
    }
}
