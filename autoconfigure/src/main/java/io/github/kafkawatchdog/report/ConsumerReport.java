package io.github.kafkawatchdog.report;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of one watched consumer.
 *
 * @param id who it is
 * @param condition its health, capped by {@code worst-status}
 * @param findings why it is not {@code UP}
 * @param gap its poll gap
 * @param work what it is working on
 * @param group its standing in the group
 * @param commits its commits so far
 * @param settings the settings in force, by name
 */
public record ConsumerReport(
        ConsumerId id,
        Condition condition,
        List<Finding> findings,
        Gap gap,
        Work work,
        Group group,
        Commits commits,
        Map<String, String> settings) {

    /**
     * The time between two polls.
     *
     * @param current the gap in progress
     * @param limit the gap at which the consumer loses its membership
     * @param warnAt the gap at which health degrades
     * @param p99 the P99 over the window
     * @param max the longest gap in the window
     * @param uncut the gap that the container would have without the watchdog
     * @param keptAlive whether the watchdog is polling for a long call
     */
    public record Gap(
            Duration current,
            Duration limit,
            Duration warnAt,
            Duration p99,
            Duration max,
            Duration uncut,
            boolean keptAlive) {}

    /**
     * The records on their way through the listener.
     *
     * @param dispatch how they are handed out
     * @param why the reason for that choice
     * @param phase what the consumer's thread is doing
     * @param inHand the record being worked on, if any
     * @param held records taken from the client and not yet handed out
     * @param recordCost the recent work time a record
     * @param backlog records that are not finished, whether fetched or still on the broker; null once the consumer has closed
     * @param lag how long records wait, and whether the consumer is catching up
     * @param calls the calls of the listener
     * @param finishedAheadOfCommit records that are finished, but lie beyond one that is not. Only a consumer that the
     *     watchdog protects knows not to repeat them.
     * @param outcomes what has become of its records; null for a listener whose failed calls the watchdog cannot see
     * @param workers its workers, if it has any
     */
    public record Work(
            Dispatch dispatch,
            String why,
            Phase phase,
            @Nullable InHand inHand,
            int held,
            Duration recordCost,
            @Nullable Long backlog,
            Lag lag,
            Calls calls,
            long finishedAheadOfCommit,
            @Nullable Outcomes outcomes,
            @Nullable Workers workers) {}

    /**
     * What has become of the records since the consumer started.
     *
     * @param finished records that are done with, those given up included
     * @param retries how often a record has been handed to the listener again
     * @param givenUp records that failed, and that the error handler has recovered or skipped
     */
    public record Outcomes(long finished, long retries, long givenUp) {}

    /**
     * The calls of the listener. Each list has the 100 oldest at most, the oldest first.
     *
     * @param inFlight those that are running
     * @param failing under workers, the records that have failed, and are in the error handler or wait for their next attempt
     */
    public record Calls(List<Call> inFlight, List<Call> failing) {}

    /**
     * The work on one record or batch.
     *
     * @param record the record, or the batch's first
     * @param age the time since the call began or, for a failing record, since its first attempt did
     * @param attempts the calls that it has had, a running one included; null without workers
     * @param holdsUpRebalance whether a rebalance is waiting for this call of a worker
     */
    public record Call(
            InHand record, Duration age, @Nullable Integer attempts, boolean holdsUpRebalance) {}

    /**
     * How far behind a consumer is. Each value is null while it is not known; the rates are measured only while
     * the consumer is busy, behind or paused.
     *
     * @param oldestRecordAge the age of the oldest record that is known to be waiting; zero if none is
     * @param timeToDrain how long the backlog will last at the present rates; null too while it is not shrinking
     * @param arrivalRate records a second that arrive on its partitions
     * @param handlingRate records a second that it handles
     */
    public record Lag(
            @Nullable Duration oldestRecordAge,
            @Nullable Duration timeToDrain,
            @Nullable Double arrivalRate,
            @Nullable Double handlingRate) {}

    /**
     * The threads that share one consumer's records.
     *
     * @param count how many calls may run at once just now, whoever chose that
     * @param most the fixed number of workers, or the most that {@code auto} takes
     * @param auto whether {@code auto} chooses the count
     * @param recordsPerSecond this consumer's share of the {@code rate}, if there is one
     * @param heldBy what has lately kept a ready record from its call: {@code nothing}, {@code workers}, {@code
     *     max-workers}, {@code dependency}, {@code connection-pool}, {@code rate} or {@code outage}
     * @param busy how many are in a call
     * @param waiting records that are fetched, and wait for a worker or for their key
     * @param finishedAheadOfCommit records that are finished, but lie beyond one that is not
     * @param blocked the partitions that are not fetched, though none of their records is ready for a worker
     */
    public record Workers(
            int count,
            int most,
            boolean auto,
            @Nullable Double recordsPerSecond,
            String heldBy,
            int busy,
            int waiting,
            long finishedAheadOfCommit,
            List<Blocked> blocked) {

        /** Returns how many partitions are blocked. */
        public int blockedPartitions() {
            return blocked.size();
        }
    }

    /**
     * A partition that is not fetched until its oldest records finish.
     *
     * @param behind its oldest unfinished record
     * @param bound what it has reached the bound of: {@code memory}, the commit's {@code metadata}, or outstanding
     *     {@code acknowledgments}
     * @param time how long it has been blocked behind that record
     */
    public record Blocked(InHand behind, String bound, Duration time) {}

    /**
     * The consumer as its coordinator sees it, as far as the client lets that be known.
     *
     * @param state where it stands
     * @param protocol {@code eager}, {@code cooperative}, {@code consumer}, or {@code manual} without a subscription
     * @param memberId the member id, empty until it joins
     * @param generation the generation or member epoch at the last rebalance, -1 until it joins
     * @param assignment the partitions it owns
     * @param lastHeartbeat the age of the last answered heartbeat, if it is a member
     */
    public record Group(
            GroupState state,
            String protocol,
            String memberId,
            int generation,
            List<TopicPartition> assignment,
            @Nullable Duration lastHeartbeat) {}

    /**
     * Commits made through the consumer. Auto-commits and transactions do not pass the watchdog.
     *
     * @param count how many succeeded
     * @param lastLatency how long the last one took
     * @param failures how many failed, by kind
     */
    public record Commits(long count, Duration lastLatency, Map<CommitFailure, Long> failures) {}
}
