package io.github.kafkawatchdog.internal.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.workers.schedule.Fixtures;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the pump commits, through {@code FinishedWorkCommitter}, and what it does when a commit fails. */
class WorkersCommitsTest extends MockedWorkers {

    @Test
    void theCommitStaysAtTheFirstUnfinishedRecordAndListsWhatFinishedBeyondIt() {
        start();
        fetch(0, "abc");
        poll(0);
        poll(1);

        finish(1);

        assertThat(Fixtures.covered(ORDERS, lastCommit(), 3)).containsExactly(1L);
        assertThat(container.position(ORDERS)).isZero();
    }

    @Test
    void thoseThatWaitForACommitShareOneAndWaitThroughAFailureThatPasses() {
        start();
        fetch(0, "a");
        poll(0);
        finish(0);
        CompletableFuture<Void> commit = workers.pump().commits.nextCommit();
        assertThat(workers.pump().commits.nextCommit()).isSameAs(commit);
        round();
        commitFailure = new RetriableCommitFailedException("the coordinator has moved");
        round();
        round();
        assertThat(commit).isNotDone();

        commitFailure = null;
        round();

        assertThat(commit).isCompleted();
        assertThat(lastCommit().offset()).isOne();
    }

    /** The broker deletes a topic's offsets with it, and would take the commit for a new topic of that name. */
    @ParameterizedTest(name = "the group still has its offset: {0}")
    @ValueSource(booleans = {true, false})
    void aRevocationCommitsOnlyIfTheGroupStillHasTheLastOffset(boolean kept) {
        group = Map.of(ORDERS, new OffsetAndMetadata(0));
        start();
        fetch(0, "a");
        poll(0);
        finish(0);
        group = kept ? group : Map.of();
        answersAtOnce = true;

        workers.onChange(PartitionsChanged.Change.REVOKED, List.of(ORDERS), () -> {});

        assertThat(sent).hasSize(kept ? 1 : 0);
    }

    @Test
    void aCommitForADeletedTopicIsNotSentAgainAndThePartitionBeginsAnew() {
        start();
        fetch(0, "aaa");
        poll(0);
        round();
        finish(0);
        round();
        commitFailure = new RetriableCommitFailedException(new UnknownTopicOrPartitionException("deleted"));
        sent.clear();

        round();
        commitFailure = null;
        finish(0);
        round();

        assertThat(sent).isEmpty();
        assertThat(client.position(ORDERS)).isZero();
        assertThat(workers.snapshot().waiting()).isZero();
    }
}
