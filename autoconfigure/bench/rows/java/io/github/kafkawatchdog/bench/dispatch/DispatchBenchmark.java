package io.github.kafkawatchdog.bench.dispatch;

import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.report.Dispatch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * One poll and a walk over its records, through the consumer that a real container was given.
 *
 * <p>The container's listener lends its consumer to the benchmark and then waits, so the whole decoration is measured,
 * meters included, and nothing of Spring's loop.
 */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 5, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 150, timeUnit = TimeUnit.MILLISECONDS)
@Fork(
        value = 1,
        jvmArgs = {"-Xms512m", "-Xmx512m"})
public class DispatchBenchmark {

    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    @Param("")
    String address;

    @Param("")
    String topic;

    @Param({"stock", "record", "batch"})
    String path;

    @Param("500")
    int records;

    private final CompletableFuture<Consumer<?, ?>> lent = new CompletableFuture<>();
    private final CompletableFuture<Void> over = new CompletableFuture<>();
    private Service service;
    private MessageListenerContainer container;
    private Consumer<?, ?> consumer;

    @Setup
    public void borrowConsumer() {
        service = new Service(path.equals("stock") ? Service.Mode.STOCK : Service.Mode.PROTECT, CannedClients.class);
        Seat seat = new Seat(new Source(address, topic, 0, 0)).inNewGroup().perPoll(records);
        container = service.declare(seat, record -> {});
        container.setupMessageListener(
                path.equals("batch")
                        ? (BatchConsumerAwareMessageListener<String, String>) (batch, given) -> lend(given)
                        : (ConsumerAwareMessageListener<String, String>) (record, given) -> lend(given));
        container.start();
        consumer = lent.orTimeout(1, TimeUnit.MINUTES).join();
    }

    private void lend(Consumer<?, ?> given) {
        lent.complete(given);
        over.join();
    }

    @Benchmark
    public void pollAndWalk(Blackhole listener) {
        for (ConsumerRecord<?, ?> record : consumer.poll(TIMEOUT)) {
            listener.consume(record);
        }
    }

    @TearDown
    public void checkWhatWasMeasured() {
        List<Dispatch> expected =
                switch (path) {
                    case "record" -> List.of(Dispatch.CUT);
                    case "batch" -> List.of(Dispatch.SLICED);
                    default -> List.of();
                };
        List<Dispatch> actual = service.watchdog().consumers().stream()
                .map(report -> report.work().dispatch())
                .toList();
        int count = consumer.poll(TIMEOUT).count();
        if (!actual.equals(expected) || count != records) {
            throw new IllegalStateException("Measured " + actual + " with " + count + " records a poll");
        }
        container.stop(() -> {});
        over.complete(null);
        service.close();
    }
}
