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

    /** For ratios without outliers, whose mean needs fewer rounds than their median. */
    public double geometricMean() {
        return Math.exp(Arrays.stream(sorted).map(Math::log).average().orElseThrow());
    }

    /** A 95% confidence interval for the geometric mean, of 15 values or more. */
    public String confidence() {
        double mean = geometricMean();
        double squares = Arrays.stream(sorted)
                .map(it -> Math.pow(Math.log(it / mean), 2))
                .sum();
        double margin = Math.exp(2.15 * Math.sqrt(squares / (sorted.length - 1) / sorted.length));
        return digits(mean / margin) + "–" + digits(mean * margin);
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
