package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.monitor.Death;
import io.github.kafkawatchdog.internal.settings.Plan;
import java.util.Objects;

/** Says why a consumer has stopped for good, and what to do about it. */
record Deaths(Plan plan) {

    /** A clause whose subject is the consumer. */
    String reason(Death death) {
        return switch (death.kind()) {
            case ERROR -> "a java.lang.Error was thrown on the consumer's thread, and Spring stopped its container";
            case THREAD_ENDED -> "its thread \"" + death.subject() + "\" ended without closing the consumer";
            case STOPPED_ABNORMALLY -> "its container was stopped abnormally, as an error handler does";
            case SIBLING_FAILED ->
                "Spring stopped it together with consumer %s of the same container, which failed"
                        .formatted(death.subject());
            case INSTANCE_FENCED -> "it was fenced, because another instance took its group.instance.id";
            case INSTANCE_REFUSED -> "it was refused, because another instance holds its group.instance.id";
            case PRODUCER_FENCED -> "its transactional producer was fenced, and stopContainerWhenFenced is set";
            case TRANSACTION_TIMED_OUT ->
                "the call on %s outlasted transaction.timeout.ms=%d, so the broker fenced its producer, and stopContainerWhenFenced is set"
                        .formatted(
                                death.subject(),
                                Objects.requireNonNull(plan.traits().transactionTimeout())
                                        .toMillis());
            case NOT_AUTHORIZED -> "authorization failed: the broker refused it " + death.subject();
            case NOT_AUTHENTICATED -> "authentication failed: the broker refused its credentials";
            case NO_OFFSET -> "a partition has no committed offset, and auto.offset.reset is none";
        };
    }

    String advice(Death death) {
        String cure =
                switch (death.kind()) {
                    case ERROR, THREAD_ENDED, STOPPED_ABNORMALLY -> "Find the exception in the log, and fix its cause.";
                    case SIBLING_FAILED -> "Fix what stopped consumer " + death.subject() + ".";
                    case INSTANCE_FENCED, INSTANCE_REFUSED -> Advice.OWN_INSTANCE_ID;
                    case PRODUCER_FENCED -> "Give each running instance its own transaction-id-prefix.";
                    case TRANSACTION_TIMED_OUT -> Advice.TRANSACTION;
                    case NOT_AUTHORIZED -> Advice.grant(death.subject());
                    case NOT_AUTHENTICATED -> Advice.CREDENTIALS;
                    case NO_OFFSET -> "Set the group's offsets with kafka-consumer-groups.sh --reset-offsets.";
                };
        return cure + (plan.traits().container() ? " Then start the container again." : " Then start a new consumer.");
    }
}
