package io.github.kafkawatchdog.internal.support;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** An offset for each of some partitions, in about 14 bytes each where a hash map takes 64. Not thread-safe. */
public final class CompactOffsets {

    /** Stands for a partition that has no offset here. */
    public static final long NONE = -1;

    private final Map<String, OfTopic> topics = new HashMap<>();

    /** Parallel arrays, sorted by partition number. */
    private static final class OfTopic {

        int[] numbers = new int[2];
        long[] offsets = new long[2];
        int size;

        int indexOf(TopicPartition partition) {
            return Arrays.binarySearch(numbers, 0, size, partition.partition());
        }

        void insert(int index, int number, long offset) {
            if (size == numbers.length) {
                numbers = Arrays.copyOf(numbers, size + size / 4 + 2);
                offsets = Arrays.copyOf(offsets, numbers.length);
            }
            move(index, index + 1);
            numbers[index] = number;
            offsets[index] = offset;
        }

        /** Moves the entries from one index on, so that they start at another. */
        void move(int from, int to) {
            System.arraycopy(numbers, from, numbers, to, size - from);
            System.arraycopy(offsets, from, offsets, to, size - from);
            size += to - from;
        }
    }

    public long get(TopicPartition partition) {
        OfTopic topic = topics.get(partition.topic());
        if (topic == null) {
            return NONE;
        }
        int index = topic.indexOf(partition);
        return index >= 0 ? topic.offsets[index] : NONE;
    }

    public void put(TopicPartition partition, long offset) {
        OfTopic topic = topics.computeIfAbsent(partition.topic(), name -> new OfTopic());
        int index = topic.indexOf(partition);
        if (index >= 0) {
            topic.offsets[index] = offset;
        } else {
            topic.insert(-index - 1, partition.partition(), offset);
        }
    }

    /** Returns the offset that the partition had. */
    public long remove(TopicPartition partition) {
        OfTopic topic = topics.get(partition.topic());
        int index = topic != null ? topic.indexOf(partition) : -1;
        if (topic == null || index < 0) {
            return NONE;
        }
        long offset = topic.offsets[index];
        topic.move(index + 1, index);
        if (topic.size == 0) {
            topics.remove(partition.topic());
        }
        return offset;
    }

    /** Returns a copy. */
    public Set<TopicPartition> partitions() {
        Set<TopicPartition> partitions = new HashSet<>();
        topics.forEach((name, topic) -> Arrays.stream(topic.numbers, 0, topic.size)
                .forEach(number -> partitions.add(new TopicPartition(name, number))));
        return partitions;
    }
}
