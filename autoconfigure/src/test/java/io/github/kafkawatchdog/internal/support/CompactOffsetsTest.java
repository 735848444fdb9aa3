package io.github.kafkawatchdog.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactOffsetsTest {

    @ParameterizedTest(name = "{0} partitions a topic")
    @ValueSource(ints = {1, 3, 50})
    void behavesAsAMap(int partitions) {
        Random random = new Random(partitions);
        CompactOffsets offsets = new CompactOffsets();
        Map<TopicPartition, Long> model = new HashMap<>();
        for (int step = 0; step < 1000; step++) {
            TopicPartition partition = new TopicPartition("topic" + random.nextInt(2), random.nextInt(partitions));
            assertThat(offsets.get(partition)).isEqualTo(model.getOrDefault(partition, CompactOffsets.NONE));
            if (random.nextInt(3) == 0) {
                assertThat(offsets.remove(partition))
                        .isEqualTo(Objects.requireNonNullElse(model.remove(partition), CompactOffsets.NONE));
            } else {
                model.put(partition, random.nextLong(Long.MAX_VALUE));
                offsets.put(partition, model.get(partition));
            }
            assertThat(offsets.partitions()).isEqualTo(model.keySet());
        }
    }
}
