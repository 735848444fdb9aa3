package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.report.CommitFailure;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/** Tells the client's reasons for a failed commit apart. */
public final class CommitFailures {

    private CommitFailures() {}

    public static CommitFailure classify(Throwable exception) {
        Throwable cause = exception instanceof RetriableCommitFailedException ? exception.getCause() : exception;
        if (cause instanceof RebalanceInProgressException) {
            return CommitFailure.REBALANCE_IN_PROGRESS;
        } else if (exception instanceof FencedInstanceIdException) {
            return CommitFailure.FENCED;
        } else if (exception instanceof CommitFailedException
                || exception instanceof StaleMemberEpochException
                || exception instanceof UnknownMemberIdException) {
            return CommitFailure.GENERATION_LOST;
        } else if (exception instanceof AuthorizationException || exception instanceof AuthenticationException) {
            return CommitFailure.NOT_AUTHORIZED;
        }
        return exception instanceof RetriableException ? CommitFailure.RETRIABLE : CommitFailure.OTHER;
    }
}
