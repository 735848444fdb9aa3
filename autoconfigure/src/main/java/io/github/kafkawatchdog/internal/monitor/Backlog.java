package io.github.kafkawatchdog.internal.monitor;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a consumer is keeping up, from samples of its partitions' end offsets and its positions.
 *
 * <p>A consumer has <em>caught up</em> when what waits would take it a quarter of a window or less. It is <em>falling
 * behind</em> when it has not caught up for a window, its oldest record has waited that quarter, and records arrived
 * faster than it handled them in both halves of that time. A burst makes the backlog grow in one half only, so one that
 * drains is no alarm. The same test is made over all the time since the backlog was lowest, which finds slow growth and
 * bursts that are further apart than a window.
 *
 * <p>The alarm ends when the consumer has caught up, or is <em>catching up</em>: its backlog has stayed below its peak
 * for a quarter of a window, and for twice as long as it ever did before passing one. The fall between two bursts
 * therefore does not end it.
 *
 * <p>Holds 40 samples at most, and none while the consumer is not busy. Times are in nanoseconds.
 */
public final class Backlog {

    private static final int SAMPLES_A_WINDOW = 8;
    private static final int MOST_SAMPLES = 40;
    private static final long DRAINED = Duration.ofSeconds(10).toNanos();

    /**
     * Offsets summed over the partitions that are being consumed.
     *
     * @param arrived the sum of their end offsets
     * @param handled the sum of the offsets that are next to be handled
     */
    public record Sample(long at, long arrived, long handled) {

        long waiting() {
            return Math.max(0, arrived - handled);
        }
    }

    /**
     * How the backlog went {@code from} one size {@code to} the present one, {@code over} some time.
     *
     * @param in records a second that arrived
     * @param out records a second that were handled
     */
    public record Trend(long from, long to, long over, double in, double out) {

        static Trend between(Sample first, Sample last) {
            double seconds = (last.at - first.at) / 1e9;
            return new Trend(
                    first.waiting(),
                    last.waiting(),
                    last.at - first.at,
                    (last.arrived - first.arrived) / seconds,
                    (last.handled - first.handled) / seconds);
        }

        /** How long the backlog lasts at these rates, or null if it is not shrinking. */
        public @Nullable Duration timeToDrain() {
            if (to == 0) {
                return Duration.ZERO;
            }
            return out > in ? Duration.ofMillis((long) (1000 * to / (out - in))) : null;
        }
    }

    private final long window;

    // All guarded by this. Samples are oldest first.
    private final List<Sample> samples = new ArrayList<>(0);
    private Set<TopicPartition> partitions = Set.of();
    private @Nullable Trend recent;
    private @Nullable Trend alarm;
    private boolean caughtUp = true;

    /** The highest sample since the alarm last began or ended. */
    private Sample peak = new Sample(0, 0, 0);

    /** The longest that the backlog has taken to pass a peak, since the consumer last caught up. */
    private long longestDip;

    /** Growth before this time raises no alarm, since the consumer has been catching up after it. */
    private long judgedFrom;

    public Backlog(Duration window) {
        this.window = window.toNanos();
    }

    /**
     * Takes a sample.
     *
     * @param longestCall the longest gap since the last sample. What arrives during one call is not a backlog.
     */
    public synchronized void sampled(Sample sample, Set<TopicPartition> sampled, long longestCall) {
        Sample previous = samples.isEmpty() ? null : newest();
        // Other partitions, or a seek back: the earlier samples no longer compare.
        if (previous == null
                || !sampled.equals(partitions)
                || sample.handled < previous.handled
                || sample.arrived < previous.arrived) {
            samples.clear();
            samples.add(sample);
            partitions = sampled;
            recent = null;
            caughtUp = sample.waiting() == 0;
            alarm = caughtUp ? null : alarm;
            longestDip = alarm != null ? longestDip : 0;
            judgeFrom(sample);
            return;
        }
        add(sample);
        recent = Trend.between(lastAtOrBefore(sample.at - window / 2), sample);
        long little = Math.max(alarm != null ? Math.min(window / 8, DRAINED) : window / 4, 2 * longestCall);
        double few = recent.out * (double) little / 1e9;
        caughtUp = sample.waiting() <= few;
        if (sample.waiting() >= peak.waiting()) {
            longestDip = Math.max(longestDip, previous.at - peak.at);
            peak = sample;
        }
        if (caughtUp) {
            samples.subList(0, samples.size() - 1).clear();
            alarm = null;
            longestDip = 0;
            judgeFrom(sample);
        } else if (alarm != null && isCatchingUp(recent, longestCall)) {
            alarm = null;
            judgeFrom(sample);
        } else if (alarm != null) {
            Trend growth = growth();
            alarm = growth != null && recent.in > recent.out ? growth : recent;
        } else if (previous.waiting() > few
                && previous.arrived - sample.handled <= few
                && sample.arrived - previous.arrived > few) {
            // One burst drained and the next arrived between two samples.
            judgeFrom(sample);
        } else if (oldestWait(sample.at) >= window / 4) {
            alarm = growth();
            peak = alarm != null ? sample : peak;
        }
    }

    private void judgeFrom(Sample sample) {
        judgedFrom = sample.at;
        peak = sample;
    }

    private boolean isCatchingUp(Trend lately, long longestCall) {
        long sincePeak = newest().at - peak.at;
        return sincePeak >= Math.max(window / 4, 2 * Math.max(longestDip, longestCall))
                && lately.out > lately.in
                && exceedsNoise(peak.waiting() - lately.to, lately);
    }

    /** A change by less than an eighth of a window's work is noise. */
    private boolean exceedsNoise(long records, Trend trend) {
        return (double) records >= trend.out * (double) window / 8e9;
    }

    /** Drops the samples and the alarm: the consumer is not busy, or its backlog can no longer be measured. */
    public synchronized void forget() {
        samples.clear();
        partitions = Set.of();
        recent = null;
        alarm = null;
        caughtUp = true;
    }

    /** Keeps only the last sample: what went before was an outage, and says nothing of how the consumer keeps up. */
    public synchronized void startOver() {
        if (!samples.isEmpty()) {
            samples.subList(0, samples.size() - 1).clear();
            judgeFrom(newest());
        }
        recent = null;
        alarm = null;
        longestDip = 0;
    }

    /** False from a sample that shows a backlog until one that shows it gone. */
    public synchronized boolean isCaughtUp() {
        return caughtUp;
    }

    public synchronized @Nullable Long waiting() {
        return samples.isEmpty() ? null : newest().waiting();
    }

    /** The trend over the last half of a window, once there are two samples. */
    public synchronized @Nullable Trend recent() {
        return recent;
    }

    /** The latest trend, from when the consumer falls behind until it is catching up. */
    public synchronized @Nullable Trend fallingBehind() {
        return alarm;
    }

    /** The least time that the oldest record had waited at the last sample, going by offsets and not by timestamps. */
    public synchronized long oldestWait() {
        return samples.isEmpty() ? 0 : oldestWait(newest().at);
    }

    private long oldestWait(long now) {
        long handled = newest().handled;
        return samples.stream()
                .filter(sample -> sample.arrived > handled)
                .findFirst()
                .map(sample -> now - sample.at)
                .orElse(0L);
    }

    private @Nullable Trend growth() {
        Trend lastWindow = growthSince(lastAtOrBefore(newest().at - window));
        return lastWindow != null ? lastWindow : growthSince(lowest());
    }

    private @Nullable Trend growthSince(Sample first) {
        Sample last = newest();
        Sample middle = lastAtOrBefore(first.at + (last.at - first.at) / 2);
        if (first.at - judgedFrom < 0
                || last.at - first.at < window
                || middle.waiting() <= first.waiting()
                || last.waiting() <= middle.waiting()) {
            return null;
        }
        Trend trend = Trend.between(first, last);
        return exceedsNoise(trend.to - trend.from, trend) ? trend : null;
    }

    private void add(Sample sample) {
        int last = samples.size() - 1;
        if (last > 0 && samples.get(last).at - samples.get(last - 1).at < window / SAMPLES_A_WINDOW) {
            samples.remove(last);
        }
        samples.add(sample);
        if (samples.size() > MOST_SAMPLES) {
            samples.remove(leastNeeded());
        }
    }

    /** The sample whose neighbours are closest in time. The first, the lowest and the last window's are kept. */
    private int leastNeeded() {
        Sample lowest = lowest();
        int least = 1;
        long closest = Long.MAX_VALUE;
        for (int i = 1; i < samples.size() - SAMPLES_A_WINDOW - 2; i++) {
            long apart = samples.get(i + 1).at - samples.get(i - 1).at;
            if (apart < closest && !samples.get(i).equals(lowest)) {
                least = i;
                closest = apart;
            }
        }
        return least;
    }

    private Sample lastAtOrBefore(long time) {
        Sample found = samples.get(0);
        for (Sample sample : samples) {
            found = sample.at - time <= 0 ? sample : found;
        }
        return found;
    }

    private Sample lowest() {
        return samples.stream()
                .filter(sample -> sample.at - judgedFrom >= 0)
                .min(Comparator.comparingLong(Sample::waiting))
                .orElseThrow();
    }

    private Sample newest() {
        return samples.get(samples.size() - 1);
    }
}
