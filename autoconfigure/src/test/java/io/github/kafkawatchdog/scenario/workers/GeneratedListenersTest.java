package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Ending;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Extra;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Handler;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Role;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Seek;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.event.ConsumerPausedEvent;
import org.springframework.kafka.event.ConsumerStartedEvent;
import org.springframework.kafka.event.ConsumerStartingEvent;
import org.springframework.kafka.event.ConsumerStoppingEvent;
import org.springframework.kafka.event.ContainerStoppedEvent;
import org.springframework.kafka.listener.CommonDelegatingErrorHandler;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;

/**
 * Runs listeners that are generated from parts in stock and on workers, and compares what came of each.
 *
 * <p>{@code -Dlisteners.seeds=200} runs more, and {@code -Dlisteners.seed=57} says where to begin.
 */
@SideBySide
class GeneratedListenersTest {

    private static final List<Class<?>> LIFECYCLE_EVENTS = List.of(
            ConsumerStartingEvent.class,
            ConsumerStartedEvent.class,
            ConsumerStoppingEvent.class,
            ContainerStoppedEvent.class);

    private static final long END = ListenerDesign.RECORDS_EACH;

    /** What came of one run. */
    record Result(
            Map<String, List<String>> handled,
            List<String> deadLetters,
            Map<String, Integer> attempts,
            Map<Integer, String> commits,
            Map<String, Integer> events) {

        /** Without the repeats that stock makes at a stop or a rebalance. */
        Result once() {
            Map<String, List<String>> first = new TreeMap<>();
            handled.forEach(
                    (key, calls) -> first.put(key, calls.stream().distinct().toList()));
            return new Result(first, deadLetters.stream().distinct().toList(), attempts, commits, events);
        }
    }

    static LongStream seeds() {
        long first = Long.getLong("listeners.seed", 1);
        return LongStream.range(first, first + Integer.getInteger("listeners.seeds", 8));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void aListenerDoesOnWorkersWhatItDoesInStock(long seed) {
        ListenerDesign design = ListenerDesign.of(seed);
        System.out.println(design);

        Result stock = run(design, false);
        Result workers = run(design, true);

        Result expected = design.startsAgain() ? stock.once() : stock;
        assertThat(workers)
                .as(design.toString())
                .withRepresentation(value -> value instanceof Result ? "a result" : String.valueOf(value))
                .usingRecursiveComparison()
                .isEqualTo(expected);
    }

    private static Result run(ListenerDesign design, boolean onWorkers) {
        try (KeyedWork work = new KeyedWork(new Scenario(ListenerDesign.PARTITIONS));
                GeneratedListener listener = new GeneratedListener(design, work)) {
            work.scenario.topic().sendKeyed(ListenerDesign.PARTITIONS * ListenerDesign.RECORDS_EACH, design::keyOf);
            Service service = service(design, work, listener)
                    .watchdog("enabled", onWorkers)
                    .start();

            Wait.patiently("the end " + (onWorkers ? "on workers" : "in stock") + " of " + design)
                    .atMost(Duration.ofSeconds(30))
                    .untilAsserted(() -> {
                        operate(service, listener);
                        assertThat(work.scenario.ledger().findings().lost())
                                .as("not handled")
                                .isEmpty();
                        assertThat(service.container().isPauseRequested())
                                .as("pausing")
                                .isFalse();
                        assertThat(service.events(ConsumerStartedEvent.class)).hasSize(design.has(Extra.STOP) ? 2 : 1);
                        assertThat(work.scenario.committed().values()).containsExactly(END, END);
                    });
            if (onWorkers) {
                assertThat(work.finishSafely().evictions()).isEmpty();
                assertThat(work.warnings()).noneMatch(line -> line.contains("is refused"));
            }
            service.close();
            return resultOf(design, work, listener, service);
        }
    }

    /** Undoes the listener's pause and stop, once they have happened. */
    private static void operate(Service service, GeneratedListener listener) {
        MessageListenerContainer container = service.container();
        if (listener.hasStoppedItsContainer()) {
            container.start();
        } else if (container.isRunning() && container.isContainerPaused()) {
            container.resume();
        }
    }

    private static Result resultOf(ListenerDesign design, KeyedWork work, GeneratedListener listener, Service service) {
        Map<Integer, String> commits = new TreeMap<>();
        for (int partition = 0; partition < ListenerDesign.PARTITIONS; partition++) {
            commits.put(
                    partition,
                    work.committed(partition) + " " + work.commitOf(partition).metadata());
        }
        Map<String, Integer> events = new TreeMap<>();
        LIFECYCLE_EVENTS.forEach(
                type -> events.put(type.getSimpleName(), service.events(type).size()));
        if (design.pausesOnlyWhenAsked() && !design.startsAgain()) {
            events.put("paused", service.events(ConsumerPausedEvent.class).size());
        }
        List<String> deadLetters = work.recovered.stream()
                .map(record -> GeneratedListener.nameOf(record) + ": " + record.value())
                .sorted()
                .toList();
        // An error handler counts afresh after a restart, and auto does not count a failure that it may have caused.
        boolean countsAttempts = !design.startsAgain() && !design.workers().equals("auto");
        return new Result(
                listener.handled, deadLetters, countsAttempts ? listener.attempts : Map.of(), commits, events);
    }

    private static ServiceBuilder service(ListenerDesign design, KeyedWork work, GeneratedListener listener) {
        ServiceBuilder service = work.scenario
                .service()
                .watchdog("workers", design.workers())
                .watchdog("order", design.order())
                .protocol(design.protocol())
                .consumer("max.poll.interval.ms", 60_000)
                .consumer("fetch.max.wait.ms", 20)
                // In stock a seek takes effect only after the rest of the poll.
                .consumer("max.poll.records", design.seek() != Seek.NONE ? 1 : 25)
                .property("spring.kafka.listener.poll-timeout", "100ms")
                .container(listener.container::complete)
                .container(container -> container.setCommonErrorHandler(errorHandler(design, work)))
                .containerProperties(properties -> {
                    properties.setAckMode(design.ackMode());
                    properties.setAckCount(7);
                    properties.setAckTime(100);
                    properties.setAsyncAcks(design.ending() == Ending.LATER_ACKNOWLEDGMENT);
                })
                .bean(listener.bean());
        design.extras().forEach(extra -> add(extra, design, service, work, listener));
        return service;
    }

    private static CommonErrorHandler errorHandler(ListenerDesign design, KeyedWork work) {
        DefaultErrorHandler handler = work.recovering(5, design.retries());
        handler.setSeekAfterError(design.handler() != Handler.KEEPING);
        return design.handler() == Handler.DELEGATING ? new CommonDelegatingErrorHandler(handler) : handler;
    }

    @SuppressWarnings("unchecked")
    private static void add(
            Extra extra, ListenerDesign design, ServiceBuilder service, KeyedWork work, GeneratedListener listener) {
        RecordFilterStrategy<Object, Object> filter = record -> {
            boolean discard = listener.roleOf(record) == Role.FILTERED;
            if (discard) {
                work.scenario.ledger().excuse(RecordId.of(record));
            }
            return discard;
        };
        MethodInterceptor advice = call -> {
            listener.advised.set(true);
            try {
                return call.proceed();
            } finally {
                listener.advised.remove();
            }
        };
        switch (extra) {
            case FILTER ->
                KeyedWork.changing(service, ConcurrentKafkaListenerContainerFactory.class, factory -> {
                    factory.setRecordFilterStrategy(filter);
                    // Out of order, stock waits for every record's acknowledgment.
                    factory.setAckDiscarded(design.ending() != Ending.RETURN);
                });
            case ADVICE -> service.containerProperties(properties -> properties.setAdviceChain(advice));
            case INTERCEPTOR ->
                service.container(container -> {
                    container.setRecordInterceptor((record, consumer) -> stamp(record));
                    container.setBatchInterceptor((records, consumer) -> {
                        records.forEach(GeneratedListenersTest::stamp);
                        return records;
                    });
                });
            case MUTABLE_VALUES ->
                service.property("spring.kafka.consumer.value-deserializer", MutableValues.class.getName());
            default -> {
                // The listener itself acts on its container.
            }
        }
    }

    private static ConsumerRecord<String, String> stamp(ConsumerRecord<String, String> record) {
        record.headers().add("intercepted", new byte[0]);
        return record;
    }
}
