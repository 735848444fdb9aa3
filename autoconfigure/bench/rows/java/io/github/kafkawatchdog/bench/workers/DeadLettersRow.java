package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Spread;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.RetryListener;
import org.springframework.util.backoff.FixedBackOff;

/** One record in ten goes to a dead-letter topic, by a recoverer that asks the consumer for its partitions or does not. */
public final class DeadLettersRow {

    private static final Load LOAD = Load.of(3, 600).costing(20);

    private DeadLettersRow() {}

    public static void run(Bench bench) {
        Seat seat = bench.seat(LOAD);
        Spread unverified = seconds(bench, seat, Service.Mode.PROTECT, false, 3);
        Spread verified = seconds(bench, seat, Service.Mode.PROTECT, true, 3);
        Spread stock = seconds(bench, seat, Service.Mode.STOCK, true, 1);

        Report report = bench.report();
        report.table("", "Seconds");
        report.row("Stock", stock.median());
        report.row("8 workers", verified);
        report.row("8 workers, `verifyPartition` off", unverified);
        double ratio = verified.median() / unverified.median();
        report.goal("Verifying the partition costs under a tenth", ratio, ratio < 1.1);
    }

    private static Spread seconds(Bench bench, Seat seat, Service.Mode mode, boolean verify, int rounds) {
        Source deadLetters = bench.cluster().fill(Load.of(LOAD.partitions(), 0));
        AtomicReference<Downstream> downstream = new AtomicReference<>();
        DeadLetterPublishingRecoverer recoverer = new DeadLetterPublishingRecoverer(
                new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(Map.of(
                        "bootstrap.servers", deadLetters.address(),
                        "key.serializer", StringSerializer.class,
                        "value.serializer", StringSerializer.class))),
                (record, failure) -> new TopicPartition(deadLetters.topic(), record.partition()));
        recoverer.setVerifyPartition(verify);
        DefaultErrorHandler errorHandler = new DefaultErrorHandler(recoverer, new FixedBackOff(0, 0));
        errorHandler.setRetryListeners(new RetryListener() {
            @Override
            public void failedDelivery(ConsumerRecord<?, ?> record, Exception failure, int attempt) {}

            @Override
            public void recovered(ConsumerRecord<?, ?> record, Exception failure) {
                downstream.get().count(record);
            }
        });
        Handler handler = record -> {
            if (record.offset() % 10 == 5) {
                throw new IllegalStateException("The downstream refused the record");
            }
            downstream.get().handle(record);
        };
        try (Service service = new Service(mode, Map.of("kafka.watchdog.workers", 8), errorHandler)) {
            return new Spread(IntStream.range(0, rounds)
                    .mapToDouble(round -> {
                        downstream.set(new Downstream(LOAD.partitions(), LOAD.records()));
                        try (Library.Member member = service.join(seat.inNewGroup(), handler)) {
                            return LOAD.records() / downstream.get().awaitRate(Duration.ofSeconds(30));
                        }
                    })
                    .toArray());
        }
    }
}
