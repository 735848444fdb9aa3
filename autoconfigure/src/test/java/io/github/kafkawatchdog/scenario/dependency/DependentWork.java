package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.util.backoff.FixedBackOff;

/** A scenario whose listener calls a {@link Dependency}. Record n is in partition n % 3, at offset n / 3. */
final class DependentWork implements AutoCloseable {

    static final int PARTITIONS = 3;
    private static final int KEYS = 100;

    final Scenario scenario = new Scenario(PARTITIONS);
    final Dependency dependency = new Dependency(scenario.ledger());
    /** The numbers of the records that a recoverer has taken. */
    final List<Integer> givenUp = new CopyOnWriteArrayList<>();

    private int sent;

    void send(int count) {
        scenario.topic().sendKeyed(count, number -> "key-" + number / PARTITIONS % KEYS);
        sent += count;
    }

    /** Sends a poison record with good ones after it, and returns its number. */
    int sendPoison() {
        int number = sent;
        dependency.poison.add(number);
        send(30);
        return number;
    }

    ServiceBuilder service(Object workers) {
        return scenario.service().watchdog("workers", workers);
    }

    /** A service that waits out an outage for longer than any test takes. */
    ServiceBuilder patientService(Object workers) {
        return service(workers).watchdog("outage", "10m");
    }

    /** A record listener with three attempts, so far apart. */
    Service start(ServiceBuilder service, long backOffMillis) {
        return service.bean(handler(backOffMillis, 2))
                .onRecord(dependency::call)
                .start();
    }

    DefaultErrorHandler handler(long backOffMillis, long retries) {
        return new DefaultErrorHandler(this::recover, new FixedBackOff(backOffMillis, retries));
    }

    void recover(ConsumerRecord<?, ?> record, Exception failure) {
        scenario.ledger().excuse(RecordId.of(record));
        givenUp.add(Integer.valueOf((String) record.value()));
    }

    /** The workers of a service that has one consumer. */
    static Workers<?, ?> workersOf(Service service) {
        return workersOf(service.container());
    }

    static Workers<?, ?> workersOf(MessageListenerContainer container) {
        ConcurrentMessageListenerContainer<?, ?> parent = (ConcurrentMessageListenerContainer<?, ?>) container;
        Wait.until("an assignment", () -> !parent.getAssignedPartitions().isEmpty());
        Object proxy =
                ConsumerProxy.behind(parent.getContainers().get(0)::metrics).proxy();
        Object router = ReflectionTestUtils.getField(proxy, "router");
        return (Workers<?, ?>) ReflectionTestUtils.getField(router, "workers");
    }

    static void awaitOutage(Service service) {
        Workers<?, ?> workers = workersOf(service);
        Wait.until("the outage to be noticed", () -> workers.snapshot().outage() != null);
    }

    void awaitProbes(int count) {
        int before = dependency.refused();
        Wait.until(count + " probes", () -> dependency.refused() >= before + count);
    }

    /** Keeps good records coming, since only their success shows that a failing one is poison. */
    void sendUntil(String what, Callable<Boolean> condition) {
        Wait.until(what, () -> {
            send(PARTITIONS);
            return condition.call();
        });
    }

    /** Waits for the last commit. Nothing was lost or committed early, and each key's records succeeded in order. */
    Findings finishSafely() {
        Findings findings = scenario.finish();
        assertThat(findings.lost()).as("lost").isEmpty();
        assertThat(findings.committedAhead()).as("committed ahead of the work").isEmpty();
        Map<String, List<Long>> offsetsByKey = scenario.ledger().handlings().stream()
                .map(Handling::record)
                .distinct()
                .collect(Collectors.groupingBy(
                        id -> id.partition() + "/" + id.offset() % KEYS,
                        Collectors.mapping(RecordId::offset, Collectors.toList())));
        assertThat(offsetsByKey.values())
                .allSatisfy(offsets -> assertThat(offsets).isSorted());
        return findings;
    }

    /** As {@link #finishSafely}, with no repeat and no eviction either. */
    void finishCleanly() {
        Findings findings = finishSafely();
        assertThat(findings.repeated()).as("repeated").isEmpty();
        assertThat(findings.evictions()).as("evictions").isEmpty();
    }

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    @Override
    public void close() {
        scenario.close();
    }
}
