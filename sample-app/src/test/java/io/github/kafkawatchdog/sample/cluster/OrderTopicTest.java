package io.github.kafkawatchdog.sample.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.sample.SampleTest;
import io.github.kafkawatchdog.sample.orders.Order;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.support.SendResult;

@SampleTest
class OrderTopicTest {

    @Autowired
    Admin admin;

    @Autowired
    KafkaTemplate<String, Order> template;

    @Test
    void eachOrderKeepsItsOffsetAfterASendThatFailedInPart() {
        AtomicBoolean failing = new AtomicBoolean(true);
        Map<Integer, Long> offsets = new ConcurrentHashMap<>();
        KafkaTemplate<String, Order> kafka = new KafkaTemplate<>(template.getProducerFactory()) {
            @Override
            public CompletableFuture<SendResult<String, Order>> send(
                    String topic, Integer partition, String key, Order order) {
                if (failing.get() && partition == 2) {
                    return CompletableFuture.failedFuture(new KafkaException("no leader"));
                }
                return super.send(topic, partition, key, order)
                        .whenComplete((result, failure) -> offsets.put(
                                order.id(), result.getRecordMetadata().offset()));
            }
        };

        try (OrderTopic topic = new OrderTopic(admin, kafka)) {
            assertThatThrownBy(() -> topic.place(12)).hasRootCauseMessage("no leader");
            failing.set(false);
            topic.place(5);
            topic.place(13);
        }

        assertThat(IntStream.range(0, 18)).allMatch(id -> offsets.get(id) == id / OrderTopic.PARTITIONS);
    }
}
