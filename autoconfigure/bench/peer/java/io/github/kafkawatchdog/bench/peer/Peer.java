package io.github.kafkawatchdog.bench.peer;

import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import io.confluent.parallelconsumer.RecordContext;
import io.github.kafkawatchdog.bench.rig.Child;
import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Seat;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Confluent's Parallel Consumer, ordered by key. */
public record Peer(PeerOptions options) implements Library {

    public static void main(String[] args) {
        Child.serve(request -> {
            PeerOptions.Request asked = (PeerOptions.Request) request;
            return asked.trial().run(new Peer(asked.options()), asked.seat());
        });
    }

    @Override
    public Member join(Seat seat, Handler handler) {
        Map<String, Object> config = new HashMap<>(seat.settings());
        config.put("enable.auto.commit", "false");
        config.put("key.deserializer", StringDeserializer.class);
        config.putIfAbsent("value.deserializer", StringDeserializer.class);
        Consumer<String, String> client = new KafkaConsumer<>(config);
        ParallelStreamProcessor<String, String> processor =
                ParallelStreamProcessor.createEosStreamProcessor(ParallelConsumerOptions.<String, String>builder()
                        .consumer(client)
                        .ordering(ParallelConsumerOptions.ProcessingOrder.KEY)
                        .maxConcurrency(options.threads())
                        .messageBufferSize(options.buffer())
                        .defaultMessageRetryDelay(options.retryDelay())
                        .batchSize(seat.style() == Seat.Style.RECORD ? 1 : 500)
                        .build());
        processor.subscribe(List.of(seat.source().topic()), reportingTo(handler));
        processor.poll(context -> context.forEach(attempt -> call(handler, attempt)));
        return new Member() {
            @Override
            public double bytesRead() {
                return Member.bytesRead(client.metrics());
            }

            @Override
            public void close() {
                processor.closeDontDrainFirst();
            }
        };
    }

    private void call(Handler handler, RecordContext<String, String> attempt) {
        try {
            handler.handle(attempt.getConsumerRecord());
        } catch (RuntimeException e) {
            if (attempt.getNumberOfFailedAttempts() + 1 < options.attempts()) {
                throw e;
            }
            handler.gaveUp();
        }
    }

    private static ConsumerRebalanceListener reportingTo(Handler handler) {
        return new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

            @Override
            public void onPartitionsLost(Collection<TopicPartition> partitions) {
                handler.evicted();
            }
        };
    }
}
