package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.testkit.RecordId;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * What happened in one run, as seen in the listeners and on Kafka's clients. Nothing in it comes from the watchdog.
 * Times are nanoseconds since the run began.
 */
record Trace(List<Member> members, List<Period> outages) {

    /**
     * @param fetches when a poll of the client returned records
     * @param evictions when a poll told the client that its partitions were lost
     */
    record Member(
            String name,
            List<Call> calls,
            List<Ownership> ownerships,
            List<Commit> commits,
            List<Long> fetches,
            List<Long> evictions) {}

    record Period(long from, long until) {

        boolean contains(long time) {
            return from <= time && time <= until;
        }

        @Override
        public String toString() {
            return seconds(from) + " to " + seconds(until);
        }
    }

    /**
     * One call of a listener.
     *
     * @param handedOut when the call began, or for the retry of a batch that failed whole, when its first attempt did
     * @param failedWhole whether it threw without naming a record, so that its finished work does not count
     */
    record Call(Period time, Pace pace, long handedOut, boolean failedWhole, List<Work> work) {

        boolean isRetry() {
            return handedOut < time.from();
        }
    }

    enum Pace {
        USUAL,
        /** One sleep that outlasts the interval. */
        LONG_CALL,
        /** Many short sleeps that together outlast the interval. */
        SLOWDOWN
    }

    record Work(RecordId record, String key, Period time) {}

    /** From the start of a client's assigned callback to the end of the one that took the partition away. */
    record Ownership(TopicPartition partition, Period time, End end) {}

    enum End {
        REVOKED,
        LOST,
        CLOSED,
        KILLED
    }

    /**
     * A commit that reached the client.
     *
     * @param polls how often the client had been polled by then
     * @param accepted false if it failed, or was never answered
     */
    record Commit(long sent, long polls, Map<TopicPartition, Long> offsets, boolean accepted) {}

    static String seconds(long time) {
        return "%.3fs".formatted(time / 1e9);
    }
}
