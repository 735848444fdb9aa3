package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.IntConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** A scenario on three partitions whose work is judged by key, failed attempts included. */
final class KeyedWork implements AutoCloseable {

    static final int KEYS = 40;

    final Scenario scenario;

    /** What the error handlers from {@link #recovering} have given up on. */
    final List<ConsumerRecord<?, ?>> recovered = new CopyOnWriteArrayList<>();

    private final AtomicInteger running = new AtomicInteger();
    private final AtomicInteger peak = new AtomicInteger();
    private final Set<String> busyKeys = ConcurrentHashMap.newKeySet();
    private final Map<String, Long> furthest = new ConcurrentHashMap<>();
    private final Map<RecordId, Integer> attempts = new ConcurrentHashMap<>();
    private final List<String> faults = new CopyOnWriteArrayList<>();
    private volatile Function<ConsumerRecord<?, ?>, Object> keyOf = ConsumerRecord::key;

    KeyedWork() {
        this(new Scenario(3));
    }

    KeyedWork(Scenario scenario) {
        this.scenario = scenario;
    }

    /** Spreads records over {@value #KEYS} keys in each partition. The key of offset n is that of n + {@value #KEYS}. */
    void send(int count) {
        int partitions = scenario.topic().partitions().size();
        scenario.topic().sendKeyed(count, number -> "key-" + number / partitions % KEYS);
    }

    void judgeBy(Function<ConsumerRecord<?, ?>, Object> key) {
        keyOf = key;
    }

    ServiceBuilder service(int workers) {
        return scenario.service().watchdog("workers", workers);
    }

    DefaultErrorHandler recovering(long backOff, long retries) {
        return new DefaultErrorHandler(
                (record, failure) -> {
                    recovered.add(record);
                    scenario.ledger().excuse(RecordId.of(record));
                },
                new FixedBackOff(backOff, retries));
    }

    List<Long> recoveredOffsets() {
        return recovered.stream().map(ConsumerRecord::offset).sorted().toList();
    }

    /** The watchdog's warnings that name this scenario's group, as those of start-up do. */
    List<String> warnings() {
        return Logs.containing(scenario.group()).stream()
                .filter(line -> line.startsWith("WARN"))
                .toList();
    }

    /** Changes the service's beans of a type before they are initialized. */
    static <T> ServiceBuilder changing(ServiceBuilder service, Class<T> type, java.util.function.Consumer<T> change) {
        return service.context(context -> context.getBeanFactory().addBeanPostProcessor(new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (type.isInstance(bean)) {
                    change.accept(type.cast(bean));
                }
                return bean;
            }
        }));
    }

    void handle(ConsumerRecord<?, ?> record, long millis) {
        attempt(record, attempt -> scenario.handle(record, millis));
    }

    /** Runs one attempt at a record, giving it its number from 1. */
    void attempt(ConsumerRecord<?, ?> record, IntConsumer work) {
        RecordId id = RecordId.of(record);
        String key = id.partition() + "/" + keyOf.apply(record);
        int attempt = attempts.merge(id, 1, Integer::sum);
        if (!busyKeys.add(key)) {
            faults.add(id + " overlapped another record of its key");
        }
        if (furthest.merge(key, record.offset(), Math::max) > record.offset() && !wasHandled(id)) {
            faults.add(id + " came after a later record of its key");
        }
        peak.accumulateAndGet(running.incrementAndGet(), Math::max);
        try {
            work.accept(attempt);
        } finally {
            running.decrementAndGet();
            busyKeys.remove(key);
        }
    }

    /** A seek or a rebalance may repeat a record behind its key's later ones. One that never succeeded was overtaken. */
    private boolean wasHandled(RecordId id) {
        return scenario.ledger().handlings().stream()
                .anyMatch(handling -> handling.record().equals(id));
    }

    /** As {@link #handle}, but the first calls wait for each other, so that the peak does not depend on the machine. */
    void handleTogether(ConsumerRecord<?, ?> record, int calls, long millis) {
        attempt(record, attempt -> {
            if (peak() < calls) {
                Wait.until(calls + " calls at once", () -> peak() >= calls);
            }
            scenario.handle(record, millis);
        });
    }

    static boolean is(ConsumerRecord<?, ?> record, int partition, long offset) {
        return record.partition() == partition && record.offset() == offset;
    }

    RecordId id(int partition, long offset) {
        return new RecordId(scenario.topic().partition(partition), offset);
    }

    int attempts(RecordId record) {
        return attempts.getOrDefault(record, 0);
    }

    int running() {
        return running.get();
    }

    int peak() {
        return peak.get();
    }

    int handled() {
        return scenario.ledger().handled();
    }

    long committed(int partition) {
        return scenario.committed().getOrDefault(scenario.topic().partition(partition), -1L);
    }

    OffsetAndMetadata commitOf(int partition) {
        return Wait.result(scenario.broker()
                        .admin()
                        .listConsumerGroupOffsets(scenario.group())
                        .partitionsToOffsetAndMetadata())
                .get(scenario.topic().partition(partition));
    }

    /** Waits for the last commit. Nothing was lost or committed early, and no key overlapped or changed order. */
    Findings finishSafely() {
        Findings findings = scenario.finish();
        assertThat(findings.lost()).as("lost").isEmpty();
        assertThat(findings.committedAhead()).as("committed ahead of the work").isEmpty();
        assertThat(faults).isEmpty();
        return findings;
    }

    /** As {@link #finishSafely}, with no repeat and no eviction either. */
    void finishCleanly() {
        Findings findings = finishSafely();
        assertThat(findings.repeated()).as("repeated").isEmpty();
        assertThat(findings.evictions()).as("evictions").isEmpty();
    }

    @Override
    public void close() {
        scenario.close();
    }
}
