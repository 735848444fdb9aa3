package io.github.kafkawatchdog.internal.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.report.CommitFailure;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;

class LedgerTest {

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

        kinds.forEach((exception, kind) ->
                assertThat(Ledger.classify(exception)).as("%s", exception).isEqualTo(kind));
    }

    @Test
    void countsWhatWasHandedOutAndNotCommitted() {
        TopicPartition first = new TopicPartition("orders", 0);
        TopicPartition second = new TopicPartition("orders", 1);
        Ledger ledger = new Ledger();
        ledger.handedOut(first, 100, 110);
        ledger.handedOut(first, 110, 120);
        ledger.handedOut(second, 0, 5);
        assertThat(ledger.uncommitted()).isEqualTo(25);

        ledger.committed(Map.of(first, new OffsetAndMetadata(117)), 0);
        ledger.givenUp(List.of(second));
        assertThat(ledger.uncommitted()).isEqualTo(3);
    }
}
