package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;

/** Each of the checker's checks fires, and only for the fault that it names, on a dispatcher that has that fault. */
@SideBySide
class WrongDispatcherTest {

    @AutoClose
    private final Scenario scenario = new Scenario(1);

    private final TopicPartition partition = scenario.topic().partition(0);

    @BeforeEach
    void send() {
        scenario.topic().send(10);
    }

    @Test
    void noneOnADispatcherThatChangesNothing() {
        assertThat(run((client, records) -> records))
                .hasToString("0 lost, 0 reordered, 0 repeated, 0 overlaps, 0 committed ahead, 0 evictions");
    }

    @Test
    void loss() {
        Findings findings = run((client, records) ->
                records.stream().filter(record -> record.offset() != 4).toList());

        assertThat(findings.lost()).containsExactly(at(4));
        assertFails(
                findings::assertSafe, "1 lost, 0 reordered, 0 repeated, 0 overlaps, 1 committed ahead, 0 evictions");
    }

    @Test
    void disorder() {
        Findings findings = run((client, records) -> {
            Collections.swap(records, 4, 5);
            return records;
        });

        assertThat(findings.reordered()).containsExactly(at(4));
        assertFails(
                findings::assertSafe, "0 lost, 1 reordered, 0 repeated, 0 overlaps, 0 committed ahead, 0 evictions");
    }

    @Test
    void aRepeat() {
        Findings findings = run((client, records) -> {
            records.add(6, records.get(4));
            return records;
        });

        assertThat(findings.repeated()).containsExactly(at(4));
        assertFails(
                findings::assertClean, "0 lost, 0 reordered, 1 repeated, 0 overlaps, 0 committed ahead, 0 evictions");
    }

    @Test
    void aCommitAheadOfTheWork() {
        Findings findings = run((client, records) -> {
            client.commitSync(Map.of(partition, new OffsetAndMetadata(3)));
            return records;
        });

        assertThat(findings.committedAhead()).containsExactly(at(0), at(1), at(2));
        assertFails(
                findings::assertSafe, "0 lost, 0 reordered, 0 repeated, 0 overlaps, 3 committed ahead, 0 evictions");
    }

    @Test
    void aCommitAheadThatOnlyTheBrokerKnowsOf() {
        Findings findings = run((client, records) -> {
            client.commitSync();
            Wait.until(
                    "the audit",
                    () -> !scenario.ledger().findings().committedAhead().isEmpty());
            return records;
        });

        assertThat(findings.committedAhead()).hasSize(10);
    }

    @Test
    void anEviction() {
        AtomicBoolean stalled = new AtomicBoolean();
        Findings findings = run((client, records) -> {
            if (stalled.getAndSet(true)) {
                return records;
            }
            Wait.until("the eviction", () -> scenario.members() == 0);
            return List.of();
        });

        assertFails(
                findings::assertClean, "0 lost, 0 reordered, 0 repeated, 0 overlaps, 0 committed ahead, 1 evictions");
    }

    @Test
    void anOverlapBetweenMembers() {
        CountDownLatch bothAtWork = new CountDownLatch(2);
        for (int member = 0; member < 2; member++) {
            scenario.service()
                    .stock()
                    .decorateClient(client -> intercepting(client, "subscribe", ignoresTheGroup -> {
                        client.assign(List.of(partition));
                        return null;
                    }))
                    .onRecord(record -> {
                        bothAtWork.countDown();
                        Wait.until("the other member", () -> bothAtWork.getCount() == 0);
                        scenario.handle(record, 200);
                    })
                    .start();
        }

        assertThat(scenario.finish().overlaps()).isNotEmpty();
    }

    private interface Fault {
        List<ConsumerRecord<String, String>> dispatch(
                Consumer<String, String> client, List<ConsumerRecord<String, String>> polled);
    }

    @SuppressWarnings({"unchecked", "deprecation", "removal"}) // the only constructor that client 3.9 has
    private Findings run(Fault fault) {
        scenario.service()
                .stock()
                .decorateClient(client -> intercepting(client, "poll", poll -> {
                    ConsumerRecords<String, String> polled = (ConsumerRecords<String, String>) poll.proceed();
                    List<ConsumerRecord<String, String>> records = polled.isEmpty()
                            ? List.of()
                            : fault.dispatch(client, new ArrayList<>(polled.records(partition)));
                    return records.isEmpty()
                            ? ConsumerRecords.empty()
                            : new ConsumerRecords<>(Map.of(partition, records));
                }))
                .onRecord(record -> scenario.handle(record, 1))
                .start();
        scenario.awaitHandled(9);
        return scenario.finish();
    }

    @SuppressWarnings("unchecked")
    private static Consumer<String, String> intercepting(
            Consumer<String, String> client, String method, MethodInterceptor interceptor) {
        ProxyFactory proxy = new ProxyFactory(client);
        proxy.addAdvice((MethodInterceptor)
                call -> call.getMethod().getName().equals(method) ? interceptor.invoke(call) : call.proceed());
        return (Consumer<String, String>) proxy.getProxy();
    }

    private RecordId at(long offset) {
        return new RecordId(partition, offset);
    }

    private static void assertFails(Runnable check, String summary) {
        assertThatThrownBy(check::run).isInstanceOf(AssertionError.class).hasMessageContaining(summary);
    }
}
