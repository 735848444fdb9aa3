package io.github.kafkawatchdog.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class HandBackTest {

    private static final TopicPartition A = new TopicPartition("orders", 0);
    private static final TopicPartition B = new TopicPartition("orders", 1);

    private final HeldRecords<String, String> held = new HeldRecords<>(null);
    private final Slice<String, String> slice = sliceOf(A, B);
    private final List<ConsumerRecord<String, String>> list = listOf(slice);
    private boolean spent;

    @Test
    void handsBackEachPartitionFromItsFirstRecordNotWorkedOn() {
        assertThat(workThrough(list, 2)).containsExactly("0@0", "0@1");
        assertThat(slice.partitions()).containsExactly(A);
        assertThat(held.position(A).offset()).isEqualTo(2);
        assertThat(held.position(B).offset()).isZero();
    }

    @Test
    void yieldsEverythingWhenHandingBackWouldTakeARecordThatIsDone() {
        Collections.reverse(list);
        assertThat(workThrough(list, 4)).hasSize(6);
        assertThat(held.count()).isZero();
    }

    @Test
    void yieldsOneRecordEvenWhenTheBudgetIsSpentAlready() {
        spent = true;
        assertThat(workThrough(list, 0)).containsExactly("0@0");
    }

    @Test
    void yieldsEverythingWhenTheRecordsAreCopies() {
        list.replaceAll(it -> new ConsumerRecord<>(it.topic(), it.partition(), it.offset(), it.key(), it.value()));
        assertThat(workThrough(list, 1)).hasSize(6);
        assertThat(held.count()).isZero();
    }

    @Test
    void aRetryWithTheSameListSkipsWhatWasHandedBack() {
        workThrough(list, 2);
        slice.sealed = true;
        assertThat(workThrough(list, 0)).containsExactly("0@0", "0@1");
    }

    @Test
    void aCommitFromAnEarlierCopyOfTheBatchStopsAtWhatWasHandedBack() {
        workThrough(list, 2);
        Map<TopicPartition, OffsetAndMetadata> commit =
                held.handedBack.clamp(Map.of(A, new OffsetAndMetadata(3), B, new OffsetAndMetadata(3)), null);
        assertThat(commit.get(A).offset()).isEqualTo(2);
        assertThat(commit.get(B).offset()).isZero();
    }

    private List<String> workThrough(List<ConsumerRecord<String, String>> records, int budget) {
        SafeBreak.offer(slice);
        List<String> worked = new ArrayList<>();
        for (ConsumerRecord<String, String> record : Budget.within(records)) {
            worked.add(record.partition() + "@" + record.offset());
            spent = worked.size() >= budget;
        }
        return worked;
    }

    @SuppressWarnings({"deprecation", "removal"})
    private Slice<String, String> sliceOf(TopicPartition... partitions) {
        Map<TopicPartition, List<ConsumerRecord<String, String>>> records = new LinkedHashMap<>();
        for (TopicPartition it : partitions) {
            records.put(
                    it,
                    LongStream.range(0, 3)
                            .mapToObj(offset -> new ConsumerRecord<>(it.topic(), it.partition(), offset, "k", "v"))
                            .toList());
        }
        held.add(new ConsumerRecords<>(records));
        List<Batch.Part<String, String>> parts = held.runs().stream()
                .sorted(Comparator.comparing(run -> run.partition.partition()))
                .map(Batch.Part::new)
                .toList();
        parts.forEach(part -> part.handOutUpTo(3));
        return new Slice<>(parts, null, new Slice.Terms() {
            @Override
            public boolean budgetSpent() {
                return spent;
            }

            @Override
            public void handedBack(Map<TopicPartition, Long> seenUpTo) {
                seenUpTo.forEach(held.handedBack::add);
            }
        });
    }

    private static List<ConsumerRecord<String, String>> listOf(Iterable<ConsumerRecord<String, String>> records) {
        List<ConsumerRecord<String, String>> list = new ArrayList<>();
        records.forEach(list::add);
        return list;
    }
}
