package io.github.kafkawatchdog.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.report.CommitFailure;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;

class CommitFailuresTest {

    @Test
    void commitFailuresAreToldApart() {
        Map<Exception, CommitFailure> kinds = Map.of(
                new TimeoutException(), CommitFailure.RETRIABLE,
                new RetriableCommitFailedException("moved"), CommitFailure.RETRIABLE,
                new RebalanceInProgressException(), CommitFailure.REBALANCE_IN_PROGRESS,
                new RetriableCommitFailedException(new RebalanceInProgressException()),
                        CommitFailure.REBALANCE_IN_PROGRESS,
                new CommitFailedException(), CommitFailure.GENERATION_LOST,
                new StaleMemberEpochException("old"), CommitFailure.GENERATION_LOST,
                new FencedInstanceIdException("twin"), CommitFailure.FENCED,
                new GroupAuthorizationException("denied"), CommitFailure.NOT_AUTHORIZED,
                new KafkaException(), CommitFailure.OTHER);

        kinds.forEach((exception, kind) -> assertThat(CommitFailures.classify(exception))
                .as("%s", exception)
                .isEqualTo(kind));
    }
}
