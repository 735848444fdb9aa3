package io.github.kafkawatchdog.internal.keepalive;

import static io.github.kafkawatchdog.internal.keepalive.SharedClientFixture.offsets;
import static io.github.kafkawatchdog.testkit.fake.FakeClient.P0;
import static io.github.kafkawatchdog.testkit.fake.FakeClient.P1;
import static io.github.kafkawatchdog.testkit.fake.FakeClient.P2;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.testkit.fake.FakeClient;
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

    private final SharedClientFixture fixture = new SharedClientFixture(Map.of());
    private final FakeClient client = fixture.client;
    private final Consumer<String, String> container = fixture.container;

    @Test
    void manyRebalancesAreToldAsOneLossAndOneAssignment() throws InterruptedException {
        fixture.watchdogPolls(() -> client.takeAway(P0, false));
        fixture.watchdogPolls(() -> client.assign(P2));
        fixture.watchdogPolls(() -> client.assign(P0));
        fixture.watchdogPolls(() -> client.takeAway(P2, false));
        assertThat(fixture.heard).isEmpty();

        fixture.containerPolls();
        fixture.containerPolls();

        assertThat(fixture.heard).containsExactly("LOST [orders-0]", "ASSIGNED [orders-0]");
    }

    @Test
    void noAssignmentIsToldBeforeThereHasBeenOne() throws InterruptedException {
        fixture.watchdogPolls(() -> client.takeAway(P0, false));

        fixture.containerPolls();

        assertThat(fixture.heard).containsExactly("LOST [orders-0]");
    }

    @Test
    void aLostCallbackThatThrowsDoesNotCostTheAssignment() throws InterruptedException {
        fixture.watchdogPolls(() -> client.takeAway(P0, false));
        fixture.watchdogPolls(() -> client.assign(P2));
        fixture.inCallback = (change, partitions) -> {
            if (partitions.contains(P0)) {
                throw new IllegalStateException("from the listener");
            }
        };

        assertThatThrownBy(fixture::containerPolls).hasMessage("from the listener");
        fixture.containerPolls();

        assertThat(fixture.heard).containsExactly("LOST [orders-0]", "ASSIGNED [orders-2]");
    }

    @Test
    void commitsAreBarredThroughTheLostCallbackAndUntilTheAssignedOne() throws InterruptedException {
        fixture.watchdogPolls(() -> client.takeAway(P0, false));
        fixture.watchdogPolls(() -> client.assign(P0));
        container.commitSync(offsets(5, P0, P1));
        List<Long> afterCallbacks = new ArrayList<>();
        fixture.inCallback = (change, partitions) -> {
            container.commitSync(offsets(7, P0));
            afterCallbacks.add(client.committed.get(P0));
        };

        fixture.containerPolls();

        assertThat(afterCallbacks).containsExactly(null, 7L);
        assertThat(client.committed).containsEntry(P1, 5L);
        assertThat(fixture.barredCommits).isEqualTo(2);
    }

    /** Were it booked as a success, nothing would mark that work as uncommitted when the partition is lost. */
    @Test
    void aCommitThatIsLeftOutStaysUncommitted() throws InterruptedException {
        client.returnTen(P0);
        fixture.containerPolls();
        fixture.watchdogPolls(() -> client.takeAway(P0, false));
        container.commitSync(offsets(10, P0));
        assertThat(fixture.offsets.uncommitted()).isEqualTo(10);

        fixture.watchdogPolls(() -> client.assign(P0));
        fixture.containerPolls();
        client.committed.put(P0, 50L);
        container.commitSync(offsets(10, P0));
        assertThat(client.committed).containsEntry(P0, 50L);
    }

    @Test
    void anAssignmentByHandLiftsTheBar() throws InterruptedException {
        fixture.watchdogPolls(() -> client.takeAway(P0, false));
        fixture.containerPolls();

        container.assign(List.of(P0));
        container.commitSync(offsets(5, P0));

        assertThat(client.committed).containsEntry(P0, 5L);
    }

    @Test
    void aTransactionIsFencedFromItsTakenPartitionUntilTheContainerIsTold() throws InterruptedException {
        fixture.watchdogPolls(() -> client.takeAway(P0, false));
        List<Integer> generations = new ArrayList<>();
        for (TopicPartition inHand : List.of(P1, P0, P1)) {
            fixture.inHand = inHand;
            generations.add(container.groupMetadata().generationId());
        }
        fixture.containerPolls();
        generations.add(container.groupMetadata().generationId());

        assertThat(generations).containsExactly(2, 1, 1, 2);
    }

    @Test
    void aTransactionInTheLostCallbackIsFenced() throws InterruptedException {
        fixture.watchdogPolls(() -> client.takeAway(P1, false));
        List<Integer> generations = new ArrayList<>();
        fixture.inCallback = (change, partitions) ->
                generations.add(container.groupMetadata().generationId());

        fixture.containerPolls();

        assertThat(generations).containsExactly(1);
    }

    @Test
    void aTakenPartitionStillAnswersButTheClientIsLeftAlone() throws InterruptedException {
        client.returnTen(P0);
        fixture.containerPolls();
        fixture.watchdogPolls(() -> client.takeAway(P0, false));
        fixture.watchdogPolls(() -> client.assign(P0));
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
        assertThat(fixture.watchdogPolls()).isTrue();
        container.position(P0);
        assertThat(fixture.watchdogPolls()).isTrue();

        assertThatThrownBy(() -> container.commitSync(offsets(1, P0))).isInstanceOf(WakeupException.class);
        fixture.containerPolls();
    }

    @Test
    void aWakeupEndsTheContainersPollBeforeAnyCallback() throws InterruptedException {
        container.wakeup();
        fixture.watchdogPolls(() -> client.assign(P2));
        container.paused();

        assertThatThrownBy(fixture::containerPolls).isInstanceOf(WakeupException.class);
        assertThat(fixture.heard).isEmpty();
        fixture.containerPolls();
        assertThat(fixture.heard).containsExactly("ASSIGNED [orders-2]");
    }

    @Test
    void aCallbackThatAWakeupCutsShortIsToldAgain() throws InterruptedException {
        fixture.watchdogPolls(() -> client.assign(P2));
        fixture.inCallback = (change, partitions) -> container.commitSync(offsets(3, P2));
        container.wakeup();

        assertThatThrownBy(fixture::containerPolls).isInstanceOf(WakeupException.class);
        fixture.containerPolls();

        assertThat(client.committed).containsEntry(P2, 3L);
    }

    @Test
    void aCallbackThatThrowsOnTheWayOutDoesNotFailTheClose() throws InterruptedException {
        fixture.watchdogPolls(() -> client.assign(P2));
        fixture.inCallback = (change, partitions) -> {
            throw new TimeoutException();
        };

        container.close();

        assertThat(fixture.heard).containsExactly("ASSIGNED [orders-2]");
    }

    @Test
    void whatThePollThrewIsThrownAtTheContainersNextOne() throws InterruptedException {
        RuntimeException fenced = new FencedInstanceIdException("fenced");
        fixture.watchdogPolls(() -> {
            throw fenced;
        });

        assertThatThrownBy(fixture::containerPolls).isSameAs(fenced);
        fixture.containerPolls();
    }

    @Test
    void aMissingPositionIsLeftForTheAssignedCallbackToSupply() throws InterruptedException {
        boolean polled = fixture.watchdogPolls(() -> {
            client.assign(P2);
            throw new NoOffsetForPartitionException(P2);
        });

        fixture.containerPolls();

        assertThat(polled).isTrue();
        assertThat(fixture.heard).containsExactly("ASSIGNED [orders-2]");
    }

    @Test
    void recordsThatAPausedPollReturnsAreFetchedAgain() throws InterruptedException {
        client.returnTen(P0);

        fixture.watchdogPolls();

        assertThat(client.positions).containsEntry(P0, 0L);
    }

    @Test
    void aPollOnTheWayOutDoesNotStartANewGap() throws InterruptedException {
        long gap = fixture.shared.gapNumber();
        fixture.watchdogPolls(() -> client.takeAway(P0, false));

        container.poll(Duration.ZERO);
        container.close();

        assertThat(fixture.heard).containsExactly("LOST [orders-0]");
        assertThat(fixture.shared.gapNumber()).isEqualTo(gap);
        assertThat(fixture.watchdogPolls()).isFalse();
    }

    @Nested
    class WithAutoCommit {

        private final SharedClientFixture auto = new SharedClientFixture(Map.of("enable.auto.commit", true));
        private final List<Map<TopicPartition, Long>> committable = new ArrayList<>();

        @BeforeEach
        void fetch() {
            auto.container.seek(P1, 0);
            auto.client.returnTen(P0);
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
            auto.watchdogPolls(() -> auto.client.takeAway(P0, false));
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
