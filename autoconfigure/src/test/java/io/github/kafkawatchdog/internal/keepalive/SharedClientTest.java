package io.github.kafkawatchdog.internal.keepalive;

import static io.github.kafkawatchdog.internal.keepalive.FakeClient.P0;
import static io.github.kafkawatchdog.internal.keepalive.FakeClient.P1;
import static io.github.kafkawatchdog.internal.keepalive.FakeClient.P2;
import static io.github.kafkawatchdog.internal.keepalive.Rig.offsets;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

class SharedClientTest {

    private final Rig rig = new Rig(Map.of());
    private final FakeClient client = rig.client;
    private final Consumer<String, String> container = rig.container;

    @Test
    void manyRebalancesAreToldAsOneLossAndOneAssignment() throws InterruptedException {
        rig.watchdogPolls(() -> client.revoke(P0));
        rig.watchdogPolls(() -> client.assign(P2));
        rig.watchdogPolls(() -> client.assign(P0));
        rig.watchdogPolls(() -> client.revoke(P2));
        assertThat(rig.heard).isEmpty();

        rig.containerPolls();
        rig.containerPolls();

        assertThat(rig.heard).containsExactly("LOST [orders-0]", "ASSIGNED [orders-0]");
    }

    @Test
    void noAssignmentIsToldBeforeThereHasBeenOne() throws InterruptedException {
        rig.watchdogPolls(() -> client.revoke(P0));

        rig.containerPolls();

        assertThat(rig.heard).containsExactly("LOST [orders-0]");
    }

    @Test
    void aLostCallbackThatThrowsDoesNotCostTheAssignment() throws InterruptedException {
        rig.watchdogPolls(() -> client.revoke(P0));
        rig.watchdogPolls(() -> client.assign(P2));
        rig.inCallback = (change, partitions) -> {
            if (partitions.contains(P0)) {
                throw new IllegalStateException("from the listener");
            }
        };

        assertThatThrownBy(rig::containerPolls).hasMessage("from the listener");
        rig.containerPolls();

        assertThat(rig.heard).containsExactly("LOST [orders-0]", "ASSIGNED [orders-2]");
    }

    @Test
    void commitsAreBarredThroughTheLostCallbackAndUntilTheAssignedOne() throws InterruptedException {
        rig.watchdogPolls(() -> client.revoke(P0));
        rig.watchdogPolls(() -> client.assign(P0));
        container.commitSync(offsets(5, P0, P1));
        List<Long> afterCallbacks = new ArrayList<>();
        rig.inCallback = (change, partitions) -> {
            container.commitSync(offsets(7, P0));
            afterCallbacks.add(client.committed.get(P0));
        };

        rig.containerPolls();

        assertThat(afterCallbacks).containsExactly(null, 7L);
        assertThat(client.committed).containsEntry(P1, 5L);
        assertThat(rig.barredCommits).isEqualTo(2);
    }

    /** Were it booked as a success, nothing would mark that work as uncommitted when the partition is lost. */
    @Test
    void aCommitThatIsLeftOutStaysUncommitted() throws InterruptedException {
        client.fetch(P0);
        rig.containerPolls();
        rig.watchdogPolls(() -> client.revoke(P0));
        container.commitSync(offsets(10, P0));
        assertThat(rig.offsets.uncommitted()).isEqualTo(10);

        rig.watchdogPolls(() -> client.assign(P0));
        rig.containerPolls();
        client.committed.put(P0, 50L);
        container.commitSync(offsets(10, P0));
        assertThat(client.committed).containsEntry(P0, 50L);
    }

    @Test
    void anAssignmentByHandLiftsTheBar() throws InterruptedException {
        rig.watchdogPolls(() -> client.revoke(P0));
        rig.containerPolls();

        container.assign(List.of(P0));
        container.commitSync(offsets(5, P0));

        assertThat(client.committed).containsEntry(P0, 5L);
    }

    @Test
    void aTransactionIsFencedFromItsTakenPartitionUntilTheContainerIsTold() throws InterruptedException {
        rig.watchdogPolls(() -> client.revoke(P0));
        List<Integer> generations = new ArrayList<>();
        for (TopicPartition inHand : List.of(P1, P0, P1)) {
            rig.inHand = inHand;
            generations.add(container.groupMetadata().generationId());
        }
        rig.containerPolls();
        generations.add(container.groupMetadata().generationId());

        assertThat(generations).containsExactly(2, 1, 1, 2);
    }

    @Test
    void aTransactionInTheLostCallbackIsFenced() throws InterruptedException {
        rig.watchdogPolls(() -> client.revoke(P1));
        List<Integer> generations = new ArrayList<>();
        rig.inCallback = (change, partitions) ->
                generations.add(container.groupMetadata().generationId());

        rig.containerPolls();

        assertThat(generations).containsExactly(1);
    }

    @Test
    void aTakenPartitionStillAnswersButTheClientIsLeftAlone() throws InterruptedException {
        client.fetch(P0);
        rig.containerPolls();
        rig.watchdogPolls(() -> client.revoke(P0));
        rig.watchdogPolls(() -> client.assign(P0));
        assertThat(container.position(P0)).isEqualTo(10);

        container.seek(P0, 4);
        container.seekToEnd(List.of(P0));
        container.pause(List.of(P0, P1));

        assertThat(container.position(P0)).isEqualTo(4);
        assertThat(container.currentLag(P0)).isEmpty();
        assertThat(client.positions).containsEntry(P0, 0L);
        assertThat(client.paused).containsExactly(P1);
    }

    @Test
    void aPendingWakeupCostsTheWatchdogNoPollAndReachesTheContainerOnce() throws InterruptedException {
        container.wakeup();
        assertThat(rig.watchdogPolls()).isTrue();
        container.position(P0);
        assertThat(rig.watchdogPolls()).isTrue();

        assertThatThrownBy(() -> container.commitSync(offsets(1, P0))).isInstanceOf(WakeupException.class);
        rig.containerPolls();
    }

    @Test
    void aWakeupEndsTheContainersPollBeforeAnyCallback() throws InterruptedException {
        container.wakeup();
        rig.watchdogPolls(() -> client.assign(P2));
        container.paused();

        assertThatThrownBy(rig::containerPolls).isInstanceOf(WakeupException.class);
        assertThat(rig.heard).isEmpty();
        rig.containerPolls();
        assertThat(rig.heard).containsExactly("ASSIGNED [orders-2]");
    }

    @Test
    void aCallbackThatAWakeupCutsShortIsToldAgain() throws InterruptedException {
        rig.watchdogPolls(() -> client.assign(P2));
        rig.inCallback = (change, partitions) -> container.commitSync(offsets(3, P2));
        container.wakeup();

        assertThatThrownBy(rig::containerPolls).isInstanceOf(WakeupException.class);
        rig.containerPolls();

        assertThat(client.committed).containsEntry(P2, 3L);
    }

    @Test
    void aCallbackThatThrowsOnTheWayOutDoesNotFailTheClose() throws InterruptedException {
        rig.watchdogPolls(() -> client.assign(P2));
        rig.inCallback = (change, partitions) -> {
            throw new TimeoutException();
        };

        container.close();

        assertThat(rig.heard).containsExactly("ASSIGNED [orders-2]");
    }

    @Test
    void whatThePollThrewIsThrownAtTheContainersNextOne() throws InterruptedException {
        RuntimeException fenced = new FencedInstanceIdException("fenced");
        rig.watchdogPolls(() -> {
            throw fenced;
        });

        assertThatThrownBy(rig::containerPolls).isSameAs(fenced);
        rig.containerPolls();
    }

    @Test
    void aMissingPositionIsLeftForTheAssignedCallbackToSupply() throws InterruptedException {
        boolean polled = rig.watchdogPolls(() -> {
            client.assign(P2);
            throw new NoOffsetForPartitionException(P2);
        });

        rig.containerPolls();

        assertThat(polled).isTrue();
        assertThat(rig.heard).containsExactly("ASSIGNED [orders-2]");
    }

    @Test
    void recordsThatAPausedPollReturnsAreFetchedAgain() throws InterruptedException {
        client.fetch(P0);

        rig.watchdogPolls();

        assertThat(client.positions).containsEntry(P0, 0L);
    }

    @Test
    void aPollOnTheWayOutDoesNotStartANewGap() throws InterruptedException {
        long gap = rig.shared.gapNumber();
        rig.watchdogPolls(() -> client.revoke(P0));

        container.poll(Duration.ZERO);
        container.close();

        assertThat(rig.heard).containsExactly("LOST [orders-0]");
        assertThat(rig.shared.gapNumber()).isEqualTo(gap);
        assertThat(rig.watchdogPolls()).isFalse();
    }

    @Nested
    class WithAutoCommit {

        private final Rig auto = new Rig(Map.of("enable.auto.commit", true));
        private final List<Map<TopicPartition, Long>> committable = new ArrayList<>();

        @BeforeEach
        void fetch() {
            auto.container.seek(P1, 0);
            auto.client.fetch(P0);
            auto.containerPolls();
        }

        @Test
        void theWatchdogPollsFromWhereTheCallBeganWhateverTheListenerSeeks() throws InterruptedException {
            auto.container.seek(P1, 50);

            auto.watchdogPolls(() -> committable.add(Map.copyOf(auto.client.positions)));

            assertThat(committable).containsExactly(Map.of(P0, 0L, P1, 0L));
            assertThat(auto.container.position(P0)).isEqualTo(10);
            assertThat(auto.container.position(P1)).isEqualTo(50);
        }

        @Test
        void aPartitionThatCameBackIsNotPutWhereTheContainerLeftIt() throws InterruptedException {
            auto.watchdogPolls(() -> auto.client.revoke(P0));
            auto.watchdogPolls(() -> auto.client.assign(P0));

            auto.containerPolls();

            assertThat(auto.client.positions).containsEntry(P0, 0L);
        }

        @Test
        void thereIsNoPollWhileThePositionIsUnknown() throws InterruptedException {
            auto.client.inCall = name -> {
                if (name.equals("position")) {
                    throw new TimeoutException();
                }
            };

            assertThat(auto.watchdogPolls()).isFalse();
            assertThat(auto.client.polls).isEqualTo(1);
        }
    }
}
