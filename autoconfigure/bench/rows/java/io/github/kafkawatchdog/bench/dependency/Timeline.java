package io.github.kafkawatchdog.bench.dependency;

import java.io.Serializable;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** What the dependency saw during some phases, or during a part of them. */
record Timeline(List<Phase> phases, List<Sample> samples) implements Serializable {

    static final int SAMPLES_A_SECOND = 4;

    /**
     * Totals since the start, except for two.
     *
     * @param peak the most calls at once since the last sample
     * @param limit the first member's limit on its calls at this moment
     */
    record Sample(
            long nanos,
            List<Long> servedByMember,
            long failed,
            long givenUp,
            long servedNanos,
            long atOnceNanos,
            int peak,
            int limit,
            long sent)
            implements Serializable {

        long served() {
            return servedByMember.stream().mapToLong(Long::longValue).sum();
        }
    }

    /** One phase, without its first seconds. */
    Timeline phase(int index, int skippedSeconds) {
        int start = phases.stream().limit(index).mapToInt(Phase::seconds).sum();
        Phase phase = phases.get(index);
        return new Timeline(
                List.of(phase),
                samples.subList(
                        (start + skippedSeconds) * SAMPLES_A_SECOND, (start + phase.seconds()) * SAMPLES_A_SECOND + 1));
    }

    double rate() {
        return rise(Sample::served) * 1e9 / rise(Sample::nanos);
    }

    /** Of the rate at which a phase's places would always be taken, by calls of this cost. */
    double ofCapacity(double millis) {
        return rate() * millis / 1000 / phases.get(0).capacity();
    }

    double meanCallMillis() {
        return rise(Sample::servedNanos) / 1e6 / rise(Sample::served);
    }

    double meanAtOnce() {
        return (double) rise(Sample::atOnceNanos) / rise(Sample::nanos);
    }

    int peakAtOnce() {
        return samples.stream().skip(1).mapToInt(Sample::peak).max().orElseThrow();
    }

    long failed() {
        return rise(Sample::failed);
    }

    double failedPercent() {
        return 100.0 * failed() / (failed() + rise(Sample::served));
    }

    long givenUp() {
        return rise(Sample::givenUp);
    }

    /** The lowest and the highest. */
    String limits() {
        IntSummaryStatistics limits = samples.stream().mapToInt(Sample::limit).summaryStatistics();
        return limits.getMin() + "–" + limits.getMax();
    }

    /** What the member that was served least got, of an even share. */
    double leastShare() {
        int members = samples.get(0).servedByMember().size();
        long least = IntStream.range(0, members)
                .mapToLong(member -> rise(sample -> sample.servedByMember().get(member)))
                .min()
                .orElseThrow();
        return (double) least * members / rise(Sample::served);
    }

    long highestBacklog() {
        return samples.stream().mapToLong(it -> it.sent() - it.served()).max().orElseThrow();
    }

    /** Seconds until the backlog is last above this, or NaN if it ends so. */
    double secondsToBacklog(long most) {
        int last = samples.size() - 1;
        int index = last;
        while (index >= 0 && samples.get(index).sent() - samples.get(index).served() <= most) {
            index--;
        }
        return index == last ? Double.NaN : (index + 1.0) / SAMPLES_A_SECOND;
    }

    /** Seconds until the first whole second at this rate begins, or NaN if there is none. */
    double secondsToRate(double least) {
        return IntStream.range(0, samples.size() - SAMPLES_A_SECOND)
                .filter(i -> new Timeline(phases, samples.subList(i, i + SAMPLES_A_SECOND + 1)).rate() >= least)
                .mapToDouble(i -> (double) i / SAMPLES_A_SECOND)
                .findFirst()
                .orElse(Double.NaN);
    }

    private long rise(ToLongFunction<Sample> total) {
        return total.applyAsLong(samples.get(samples.size() - 1)) - total.applyAsLong(samples.get(0));
    }
}
