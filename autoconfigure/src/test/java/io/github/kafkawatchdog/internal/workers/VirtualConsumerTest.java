package io.github.kafkawatchdog.internal.workers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.internal.workers.schedule.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The consumer that a worker's container polls and commits on. */
class VirtualConsumerTest extends MockedWorkers {

    @Test
    void aRecordComesAgainUnlessItsContainerCommitsIt() {
        start();
        fetch(0, "aa");

        assertThat(List.of(poll(0), poll(0), finish(0))).containsExactly(List.of(0L), List.of(0L), List.of(1L));
    }

    @Test
    void aContainerThatDoesNotCommitACallThatReturnedIsStopped() {
        start();
        fetch(0, "a");
        poll(0);

        started.get(0).returned(Outcome.Result.HANDLED);

        assertThatThrownBy(() -> poll(0)).isInstanceOf(LinkageError.class).hasMessageContaining("did not commit");
    }

    @Test
    void theContainersCommitOfACallThatWasRolledBackFinishesNothing() {
        start();
        fetch(0, "aa");
        poll(0);
        started.get(0).returned(Outcome.Result.HANDLED);

        started.get(0).undo();
        virtual.get(started.get(0)).commitSync(Map.of(), Duration.ZERO);

        assertThat(poll(0)).containsExactly(0L);
    }
}
