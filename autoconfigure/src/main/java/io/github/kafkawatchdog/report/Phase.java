package io.github.kafkawatchdog.report;

/** What a consumer's thread is doing. Back-off, deserializer and interceptor are read from its stack. */
public enum Phase implements Labelled {
    /** Inside {@code poll()}, waiting for records, a broker or a join. */
    POLL,
    /** Between two polls, in the application's code. */
    LISTENER,
    /** Asleep in an error handler's back-off. */
    BACK_OFF,
    /** Committing offsets. */
    COMMIT,
    /** In a rebalance listener. */
    REBALANCE_CALLBACK,
    /** In a deserializer, inside {@code poll()}. */
    DESERIALIZER,
    /** In a consumer interceptor, inside {@code poll()} or a commit. */
    INTERCEPTOR;

    /** Returns whether the time goes to Kafka, and not to the application's code. */
    public boolean waitsForBroker() {
        return this == POLL || this == COMMIT;
    }
}
