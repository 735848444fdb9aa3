package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;

/** One member sees another join and leave, is evicted, returns and stops: with the watchdog and without. */
@SideBySide
class BridgeTest {

    private record Callback(String name, int partitions, boolean onListenersThread) {}

    @AutoClose
    final Scenario stock = new Scenario(4);

    @AutoClose
    final Scenario watched = new Scenario(4);

    @ParameterizedTest
    @EnumSource
    void theUsersListenerHearsWhatItWouldHaveHeard(Protocol protocol) {
        Recorder expected = new Recorder();
        Future<Void> control = CompletableFuture.runAsync(
                () -> play(stock, () -> stock.service().stock().protocol(protocol), expected),
                job -> new Thread(job).start());
        Recorder heard = new Recorder();
        Service service = play(watched, () -> watched.service().protocol(protocol), heard);
        assertReported(service, heard);
        service.container().stop();
        Wait.result(control);
        stock.close();

        assertThat(heard.fromTheFirstPartitions()).isEqualTo(expected.fromTheFirstPartitions());
        assertThat(heard.callbacks)
                .extracting(Callback::name)
                .contains("assigned", "beforeCommit", "afterCommit", "lost");
    }

    private void assertReported(Service service, Recorder heard) {
        int rebalances = heard.sizesOf("assigned").size();
        Wait.until("the events", () -> service.events(Rebalance.class).size() >= rebalances);
        assertThat(service.events(Rebalance.class)).hasSize(rebalances);
        assertThat(service.metric("kafka_watchdog_rebalances_total")).isEqualTo(rebalances);
        assertThat(service.metric("kafka_watchdog_rebalance_duration_seconds_count"))
                .isEqualTo(rebalances);
        assertThat(Logs.containing(service.name()))
                .filteredOn(line -> line.startsWith("INFO Rebalanced"))
                .hasSize(rebalances);

        for (Change change : Change.values()) {
            List<Integer> sizes = heard.sizesOf(change.label());
            assertThat(service.events(PartitionsChanged.class))
                    .filteredOn(event -> event.change() == change)
                    .extracting(event -> event.partitions().size())
                    .isEqualTo(sizes);
            assertThat(service.metric("kafka_watchdog_partition_changes_total", "change=" + change.label()))
                    .isEqualTo(sizes.stream().mapToInt(Integer::intValue).sum());
        }

        assertThat(service.events(Departure.class)).extracting(Departure::cause).containsExactly(Cause.POLL_TIMEOUT);
        assertThat(service.metric("kafka_watchdog_departures_total", "cause=poll-timeout"))
                .isOne();
        assertThat(Logs.containing(service.name()))
                .filteredOn(line -> line.startsWith("ERROR"))
                .singleElement()
                .asString()
                .contains("cause=poll-timeout");
    }

    private static Service play(Scenario scenario, Supplier<ServiceBuilder> members, Recorder recorder) {
        scenario.topic().send(2000);
        Work work = new Work(scenario, 20);
        try (Hang hang = new Hang()) {
            // Short enough for a stock container, and long enough to be cut.
            Service service = members.get()
                    .consumer("max.poll.records", 25)
                    .bean(recorder)
                    .onRecord(work.andThen(record -> hang.point()))
                    .start();
            Work.awaitShareOf(service, 1);
            try (Service visitor = members.get()
                    .consumer("max.poll.records", 25)
                    .onRecord(work)
                    .start()) {
                Work.awaitShareOf(visitor, 1);
                // The round has ended for this member too once it has been through another poll.
                Work.awaitShareOf(service, service.handlings().size() + 50);
            }
            Wait.until("the visitor's partitions", () -> recorder.owned.size() == 4);

            hang.begin();
            Wait.until("the eviction", () -> scenario.members() == 0);
            hang.end();
            Wait.until("the return", () -> !recorder.sizesOf("lost").isEmpty() && recorder.owned.size() == 4);
            work.finish().assertSafe();
            return service;
        }
    }

    private static final class Recorder implements ConsumerAwareRebalanceListener {

        final List<Callback> callbacks = new CopyOnWriteArrayList<>();
        final Set<TopicPartition> owned = ConcurrentHashMap.newKeySet();

        @Override
        public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
            note("assigned", partitions);
            owned.addAll(partitions);
        }

        @Override
        public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
            note("beforeCommit", partitions);
            // The container follows up a loss with both callbacks of a revocation.
            if (owned.removeAll(partitions)) {
                note("revoked", partitions);
            }
        }

        @Override
        public void onPartitionsRevokedAfterCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
            note("afterCommit", partitions);
        }

        @Override
        public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
            owned.removeAll(partitions);
            note("lost", partitions);
        }

        /** Under the consumer protocol, the broker may answer a join before it has computed an assignment. */
        List<Callback> fromTheFirstPartitions() {
            return callbacks.stream()
                    .dropWhile(callback -> callback.partitions() == 0)
                    .toList();
        }

        List<Integer> sizesOf(String name) {
            return callbacks.stream()
                    .filter(callback -> callback.name().equals(name))
                    .map(Callback::partitions)
                    .toList();
        }

        private void note(String name, Collection<TopicPartition> partitions) {
            boolean onListenersThread = Thread.currentThread().getName().startsWith(ServiceBuilder.LISTENER_ID + "-");
            callbacks.add(new Callback(name, partitions.size(), onListenersThread));
        }
    }
}
