package io.github.kafkawatchdog.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A container's second slice has three records of each of two partitions. */
class HandBackTest {

    private static final TopicPartition A = FakeClient.PARTITIONS.get(0);
    private static final TopicPartition B = FakeClient.PARTITIONS.get(1);

    @AutoClose
    private final Rig rig = new Rig();

    private final Consumer<String, String> consumer = rig.consumer;
    private ConsumerRecords<String, String> slice;
    private List<ConsumerRecord<String, String>> list;

    @BeforeEach
    void takeTheSecondSlice() {
        rig.bind(true, Map.of("group.id", "hand-back", "enable.auto.commit", false, "auto.offset.reset", "earliest"));
        rig.client.broker.produce(A, (int) (3 - FakeClient.END));
        rig.client.broker.produce(B, (int) (3 - FakeClient.END));
        rig.client.fetchSize = 100;
        rig.client.assign(A);
        rig.client.assign(B);
        consumer.poll(Duration.ZERO).iterator();
        takeASliceFromTheStart();
    }

    private void takeASliceFromTheStart() {
        consumer.seek(A, 0);
        consumer.seek(B, 0);
        slice = consumer.poll(Duration.ZERO);
        list = new ArrayList<>();
        slice.forEach(list::add);
    }

    @Test
    void handsBackFromTheFirstRecordNotWorkedOn() {
        assertThat(workThrough(list, 2)).containsExactly("value0", "value1");
        assertThat(slice.partitions()).containsExactly(A);
        assertThat(consumer.position(A)).isEqualTo(2);
        assertThat(consumer.position(B)).isZero();
    }

    @Test
    void handsBackFromAListOfValues() {
        assertThat(workThrough(list.stream().map(ConsumerRecord::value).toList(), 4))
                .hasSize(4);
        assertThat(slice).containsExactlyElementsOf(list.subList(0, 4));
    }

    @Test
    void ofMergedPartitionsOnlyTheEndOfTheBatchGoesBack() {
        List<ConsumerRecord<String, String>> merged = new ArrayList<>(list);
        merged.sort(Comparator.comparingLong(ConsumerRecord::offset));

        assertThat(workThrough(merged, 2)).hasSize(4);
        assertThat(slice).containsExactlyElementsOf(list.subList(0, 4));
    }

    @Test
    void yieldsEverythingWhenHandingBackWouldTakeARecordThatIsDone() {
        Collections.reverse(list);
        assertThat(workThrough(list, 4)).hasSize(6);
        assertThat(slice).hasSize(6);
    }

    @Test
    void yieldsOneRecordEvenWhenTheBudgetIsSpentAlready() {
        assertThat(workThrough(list, 0)).containsExactly("value0");
    }

    @Test
    void yieldsEverythingWhenTheRecordsAreCopies() {
        list.replaceAll(it -> new ConsumerRecord<>(it.topic(), it.partition(), it.offset(), it.key(), it.value()));
        assertThat(workThrough(list, 1)).hasSize(6);
        assertThat(slice).hasSize(6);
    }

    @Test
    void yieldsEverythingWhenOtherRecordsShareAValue() {
        rig.client.sharesOneValue = true;
        takeASliceFromTheStart();
        assertThat(workThrough(Collections.nCopies(3, FakeClient.SHARED_VALUE), 1))
                .hasSize(3);
        assertThat(slice).hasSize(6);
    }

    /** As when an interceptor calls the listener again after a timeout. */
    @Test
    void aSecondLoopAlsoMakesProgress() {
        Budget.<String, String>within(list).iterator().next();
        assertThat(workThrough(list, 0)).containsExactly("value0");
    }

    @Test
    void yieldsEverythingOnAnotherThread() {
        assertThat(CompletableFuture.supplyAsync(() -> workThrough(slice, 1)).join())
                .hasSize(6);
    }

    @Test
    void aRetryWithTheSameListSkipsWhatWasHandedBack() {
        workThrough(list, 2);
        consumer.pause(List.of(A, B));
        consumer.poll(Duration.ZERO);
        assertThat(workThrough(list, 0)).containsExactly("value0", "value1");
    }

    @Test
    void aCommitFromAnEarlierCopyOfTheBatchStopsAtWhatWasHandedBack() {
        workThrough(list, 2);
        consumer.commitSync(Loops.ends(list));
        assertThat(rig.client.committed).containsEntry(A, 2L).containsEntry(B, 0L);
    }

    /** The budget is spent after so many items. */
    private <T> List<String> workThrough(Iterable<T> items, int budget) {
        List<String> worked = new ArrayList<>();
        spendIf(budget == 0);
        for (Object item : Budget.within(items)) {
            worked.add((String) (item instanceof ConsumerRecord<?, ?> record ? record.value() : item));
            spendIf(worked.size() == budget);
        }
        return worked;
    }

    private void spendIf(boolean spent) {
        rig.clock.addAndGet(spent ? Duration.ofMinutes(3).toNanos() : 0);
    }
}
