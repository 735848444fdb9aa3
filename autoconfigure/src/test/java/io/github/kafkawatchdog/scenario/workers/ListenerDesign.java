package io.github.kafkawatchdog.scenario.workers;

import io.github.kafkawatchdog.testkit.Protocol;
import java.util.EnumSet;
import java.util.Set;
import java.util.SplittableRandom;
import org.springframework.kafka.listener.ContainerProperties.AckMode;

/**
 * A listener and its container, put together from parts that a seed picks. Only combinations that are right in stock are
 * made. What happens to a record depends on its offset alone, so that two runs can be compared.
 */
record ListenerDesign(
        long seed,
        boolean batch,
        AckMode ackMode,
        Ending ending,
        Failure failure,
        Handler handler,
        Seek seek,
        Set<Extra> extras,
        Protocol protocol,
        String workers,
        String order) {

    static final int PARTITIONS = 2;
    static final int RECORDS_EACH = 60;
    static final int RETRIES = 2;

    /** How far a seek back or forward goes. */
    static final int JUMP = 5;

    /** When a call's work is over. */
    enum Ending {
        RETURN,
        FUTURE,
        LATER_ACKNOWLEDGMENT
    }

    /** How a record that needs another attempt says so. */
    enum Failure {
        NONE,
        /** In a batch, the exception names the record. */
        THROW,
        NACK,
        WHOLE_BATCH
    }

    enum Handler {
        SEEKING,
        KEEPING,
        DELEGATING
    }

    enum Seek {
        NONE,
        OWN_RECORD,
        MEASURE_LAG,
        BACK,
        FORWARD
    }

    enum Extra {
        FILTER,
        ADVICE,
        INTERCEPTOR,
        MUTABLE_VALUES,
        PAUSE,
        STOP,
        REBALANCE
    }

    /** What the listener does with a record. */
    enum Role {
        PLAIN,
        FILTERED,
        FAILS_ONCE,
        FAILS_TWICE,
        POISON,
        NOT_RETRIED,
        SEEKS
    }

    static ListenerDesign of(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        while (true) {
            Set<Extra> extras = EnumSet.allOf(Extra.class);
            extras.removeIf(extra -> random.nextInt(5) >= 2);
            ListenerDesign design = new ListenerDesign(
                    seed,
                    random.nextBoolean(),
                    pick(
                            random,
                            AckMode.BATCH,
                            AckMode.RECORD,
                            AckMode.COUNT_TIME,
                            AckMode.MANUAL,
                            AckMode.MANUAL,
                            AckMode.MANUAL_IMMEDIATE),
                    pick(
                            random,
                            Ending.RETURN,
                            Ending.RETURN,
                            Ending.FUTURE,
                            Ending.FUTURE,
                            Ending.LATER_ACKNOWLEDGMENT),
                    pick(random, Failure.NONE, Failure.THROW, Failure.THROW, Failure.NACK, Failure.WHOLE_BATCH),
                    pick(random, Handler.values()),
                    random.nextBoolean() ? Seek.NONE : pick(random, Seek.values()),
                    extras,
                    pick(random, Protocol.values()),
                    pick(random, "2", "8", "32", "auto"),
                    pick(random, null, null, "key", "partition"));
            if (design.isComparable()) {
                return design;
            }
        }
    }

    @SafeVarargs
    private static <T> T pick(SplittableRandom random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private boolean isComparable() {
        boolean endingFits =
                switch (ending) {
                    case RETURN -> true;
                    // Stock acknowledges a future that fails, and tells the error handler later, if it is still
                    // running.
                    case FUTURE ->
                        failure == Failure.NONE
                                || (failure == Failure.THROW
                                        && !batch
                                        && handler != Handler.KEEPING
                                        && !startsAgain()
                                        && !has(Extra.ADVICE)
                                        && !has(Extra.FILTER));
                    case LATER_ACKNOWLEDGMENT -> hasManualAcks() && failure == Failure.NONE;
                };
        boolean failureFits =
                switch (failure) {
                    case NONE, THROW -> true;
                    // A batch's nack counts the records that a filter has taken out.
                    case NACK -> hasManualAcks() && !(batch && has(Extra.FILTER));
                    case WHOLE_BATCH -> batch;
                };
        // Stock commits a record before it makes that record's seek, and a replay has no one meaning by key.
        boolean seekFits = seek == Seek.NONE
                || (!batch
                        && ending == Ending.RETURN
                        && !startsAgain()
                        && !("key".equals(order) && (seek == Seek.BACK || seek == Seek.FORWARD)));
        // What a kept value looks like would depend on when the stop or the rebalance came.
        boolean valuesFit = !(handler == Handler.KEEPING && has(Extra.MUTABLE_VALUES) && startsAgain());
        boolean rebalanceFits = !has(Extra.REBALANCE) || (protocol != Protocol.CONSUMER && ending == Ending.RETURN);
        // These would show the further attempts that auto makes at a record, when its own trial may have caused the
        // failure.
        boolean workersFit = !workers.equals("auto")
                || !((ending == Ending.FUTURE && failure != Failure.NONE)
                        || (handler == Handler.KEEPING && has(Extra.MUTABLE_VALUES)));
        return workersFit
                && rebalanceFits
                && endingFits
                && failureFits
                && seekFits
                && valuesFit
                && !(batch && ackMode == AckMode.RECORD);
    }

    boolean has(Extra extra) {
        return extras.contains(extra);
    }

    /** Whether the consumer goes on from the group's commit at some point, where stock may repeat records. */
    boolean startsAgain() {
        return has(Extra.STOP) || has(Extra.REBALANCE);
    }

    boolean hasManualAcks() {
        return ackMode == AckMode.MANUAL || ackMode == AckMode.MANUAL_IMMEDIATE;
    }

    /** Stock repeats a failed future's later records too, so these listeners have no retries. */
    int retries() {
        return ending == Ending.FUTURE ? 0 : RETRIES;
    }

    /** Stock also pauses, and may or may not say so, while it waits for a retry or an acknowledgment. */
    boolean pausesOnlyWhenAsked() {
        return ending == Ending.RETURN
                && (failure == Failure.NONE || (failure == Failure.THROW && handler != Handler.KEEPING));
    }

    String keyOf(int number) {
        return "key-" + new SplittableRandom(seed * 31 + number).nextInt(10);
    }

    /** A partition's last records are plain, so that stock's commit reaches its end. So are those that act on the container. */
    Role roleOf(int partition, long offset) {
        if (offset >= RECORDS_EACH - JUMP - 2
                || offset == pausesAt()
                || offset == stopsAt()
                || offset == rebalancesAt()) {
            return Role.PLAIN;
        }
        boolean recovers = failure == Failure.THROW || (failure == Failure.NACK && !batch);
        return switch (new SplittableRandom((seed * 31 + partition) * 1009 + offset).nextInt(24)) {
            case 0, 1, 2 -> has(Extra.FILTER) ? Role.FILTERED : Role.PLAIN;
            case 3, 4 -> failure != Failure.NONE ? Role.FAILS_ONCE : Role.PLAIN;
            case 5 -> failure == Failure.THROW || failure == Failure.NACK ? Role.FAILS_TWICE : Role.PLAIN;
            case 6 -> recovers ? Role.POISON : Role.PLAIN;
            case 7 -> recovers ? Role.NOT_RETRIED : Role.PLAIN;
            case 8, 9 -> seek != Seek.NONE && offset >= JUMP ? Role.SEEKS : Role.PLAIN;
            default -> Role.PLAIN;
        };
    }

    long pausesAt() {
        return Math.floorMod(seed, 20);
    }

    long rebalancesAt() {
        return 37 + Math.floorMod(seed, 11);
    }

    long stopsAt() {
        return 20 + Math.floorMod(seed, 17);
    }
}
