package io.github.kafkawatchdog.scenario.slowdown;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;

/** A batch listener's dependency turns slow inside a full poll. Nothing is set, and the listener is not changed. */
@SideBySide
class SlowdownTest extends Slowdown {

    enum Setup {
        EAGER,
        COOPERATIVE,
        CONSUMER,
        TRANSACTIONS,
        STATIC_MEMBER,
        AUTO_COMMIT,
        RETURNS_A_FUTURE
    }

    @ParameterizedTest
    @EnumSource
    void aBatchThatTurnsSlowIsNotEvicted(Setup setup) {
        ServiceBuilder builder =
                switch (setup) {
                    case EAGER, COOPERATIVE, CONSUMER -> service().protocol(Protocol.valueOf(setup.name()));
                    case TRANSACTIONS ->
                        service().property("spring.kafka.producer.transaction-id-prefix", topic.name());
                    case STATIC_MEMBER -> service().consumer("group.instance.id", "only");
                    case AUTO_COMMIT ->
                        service().consumer("enable.auto.commit", true).consumer("auto.commit.interval.ms", 100);
                    case RETURNS_A_FUTURE -> service();
                };
        Service service = (setup == Setup.RETURNS_A_FUTURE
                        ? builder.bean(new Replying())
                        : builder.onBatch(records -> work(records, 20)))
                .start();
        warmUpAndSend(service, 500);

        Wait.until("keep-alive", () -> report(service).gap().keptAlive());
        assertThat(service.health()).isEqualTo("DEGRADED");
        scenario.finish().assertClean();
    }

    @Test
    void aSliceOfNearlyTenIntervalsIsNotEvicted() {
        Service service = service()
                .consumer("max.poll.interval.ms", 3000)
                .onBatch(records -> work(records, 280))
                .start();
        warmUpAndSend(service, 100);

        scenario.finish().assertClean();
        assertThat(service.metric("kafka_watchdog_poll_gap_window_max_seconds")).isGreaterThan(27);
    }

    @Test
    void twoConsumersThatWriteInDatabaseTransactionsAreNotEvicted() {
        Database database = new Database();
        Service service = service()
                .property("spring.kafka.listener.concurrency", 2)
                .bean(database)
                .context(context -> context.registerBean(Transactions.class))
                .context(context ->
                        context.registerBean(Inserting.class, () -> new Inserting(records -> work(records, 200))))
                .start();
        Wait.until(
                "a partition each",
                () -> service.bean(KafkaWatchdog.class).consumers().stream()
                                .filter(it -> it.group().assignment().size() == 1)
                                .count()
                        == 2);
        warmUpAndSend(service, 80);

        scenario.finish().assertClean();
        assertThat(database.commits).hasPositiveValue();
    }

    @Test
    void aHandWrittenLoopThatTurnsSlowIsNotEvicted() {
        Map<String, Object> config = Loops.config(scenario, Map.of());
        try (Consumer<String, String> consumer = Loops.watched(service().start(), config)) {
            consumer.subscribe(List.of(topic.name()));
            topic.send(QUICK);
            for (boolean sent = false; ledger.handled() < QUICK + 300; consumer.commitSync()) {
                if (!sent && ledger.handled() == QUICK) {
                    sent = true;
                    topic.send(300);
                }
                Loops.nextBatch(consumer).forEach(record -> work(List.of(record), 20));
            }
        }

        scenario.finish().assertClean();
    }

    @Test
    void aListOfValuesCanBeHandedBackInstead() {
        ValueListener listener = new ValueListener();
        Service service = service().watchdog("keep-alive", "off").bean(listener).start();
        topic.send(QUICK + 300);

        Wait.until("the commit", () -> scenario.committed().equals(topic.endOffsets()));
        assertThat(listener.handled).hasSize(QUICK + 300).doesNotHaveDuplicates();
        assertThat(listener.handedBack).hasPositiveValue();
        assertThat(ledger.evictions()).isZero();
        assertThat(Logs.containing(service.name())).noneMatch(line -> line.contains("Budget.within"));
    }

    @Test
    void convertedValuesCannotAndTheLogSaysSoOnce() {
        Service service = service().bean(new ConvertedValueListener()).start();
        topic.send(QUICK);

        Wait.until("the commit", () -> scenario.committed().equals(topic.endOffsets()));
        assertThat(Logs.containing(service.name()))
                .filteredOn(line -> line.contains("Budget.within"))
                .singleElement()
                .asString()
                .contains("cannot be matched to the records");
    }

    class Replying {

        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}", batch = "true")
        CompletableFuture<Void> receive(List<ConsumerRecord<String, String>> records) {
            work(records, 20);
            return CompletableFuture.completedFuture(null);
        }
    }

    static class ValueListener {

        final List<String> handled = Collections.synchronizedList(new ArrayList<>());
        final AtomicInteger handedBack = new AtomicInteger();

        @KafkaListener(topics = "${topic}", batch = "true")
        void receive(List<String> values) {
            int before = handled.size();
            for (String value : Budget.within(values)) {
                Wait.sleep(handled.size() < QUICK ? 0 : 20);
                handled.add(value);
            }
            handedBack.addAndGet(before + values.size() - handled.size());
        }
    }

    static class ConvertedValueListener {

        @KafkaListener(topics = "${topic}", batch = "true")
        void receive(List<String> values) {
            assertThat(Budget.within(values.stream().map(Integer::valueOf).toList()))
                    .hasSameSizeAs(values);
        }
    }

    static class Inserting {

        private final java.util.function.Consumer<List<ConsumerRecord<String, String>>> insert;

        Inserting(java.util.function.Consumer<List<ConsumerRecord<String, String>>> insert) {
            this.insert = insert;
        }

        @Transactional
        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}", batch = "true")
        public void receive(List<ConsumerRecord<String, String>> records) {
            insert.accept(records);
        }
    }

    @EnableTransactionManagement
    static class Transactions {}

    @SuppressWarnings("serial")
    static class Database extends AbstractPlatformTransactionManager {

        final AtomicInteger commits = new AtomicInteger();

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            commits.incrementAndGet();
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}
    }
}
