package io.github.kafkawatchdog.internal.offsets;

import static io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets.MAX_BITS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnfinishedOffsetsTest {

    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
    private static final long THEN = 1000;

    private static ConsumerRecord<String, String> record(long offset, long timestamp, int epoch) {
        ConsumerRecord<String, String> empty = new ConsumerRecord<>("orders", 0, offset, null, null);
        return new ConsumerRecord<>(
                "orders",
                0,
                offset,
                timestamp,
                TimestampType.CREATE_TIME,
                0,
                0,
                null,
                null,
                empty.headers(),
                Optional.of(epoch));
    }

    /** Offsets 10 to 19 were fetched, and all but these have finished. */
    private static UnfinishedOffsets allBut(Long... unfinished) {
        UnfinishedOffsets offsets = new UnfinishedOffsets(ORDERS);
        for (long offset = 10; offset < 20; offset++) {
            UnfinishedOffsets.Entry entry = offsets.add(record(offset, THEN, 1));
            if (!List.of(unfinished).contains(offset)) {
                offsets.finish(entry);
            }
        }
        return offsets;
    }

    private static UnfinishedOffsets heirOf(UnfinishedOffsets last, int maxBits) {
        UnfinishedOffsets heir = new UnfinishedOffsets(ORDERS);
        heir.inherit(last.toCommit(maxBits));
        return heir;
    }

    private static List<Long> delivered(UnfinishedOffsets offsets, long from, long to, long timestamp, int epoch) {
        List<Long> delivered = new ArrayList<>();
        for (long offset = from; offset < to; offset++) {
            if (!offsets.skipIfFinishedEarlier(record(offset, timestamp, epoch))) {
                offsets.add(record(offset, timestamp, epoch));
                delivered.add(offset);
            }
        }
        return delivered;
    }

    @Test
    void theNextOwnerGetsTheRecordAtTheCommitAndSkipsWhatFinished() {
        UnfinishedOffsets last = allBut(12L, 15L);
        assertThat(last.toCommit(MAX_BITS).offset()).isEqualTo(12);
        assertThat(last.finishedAhead()).isEqualTo(6);
        assertThat(delivered(heirOf(last, MAX_BITS), 12, 22, THEN, 1)).containsExactly(12L, 15L, 20L, 21L);
    }

    @Test
    void anOwnerThatLeavesHalfWayPassesOnWhatItInherited() {
        UnfinishedOffsets second = heirOf(allBut(12L, 17L), MAX_BITS);
        second.finish(second.add(record(12, THEN, 1)));
        assertThat(delivered(second, 13, 15, THEN, 1)).isEmpty();
        assertThat(second.toCommit(MAX_BITS).offset()).isEqualTo(15);
        assertThat(delivered(heirOf(second, MAX_BITS), 15, 21, THEN, 1)).containsExactly(17L, 20L);
    }

    @ParameterizedTest
    @CsvSource({"1001,1", "1000,2"})
    void recordsWrittenAfterATruncationAreNotTakenForFinished(long timestamp, int epoch) {
        UnfinishedOffsets heir = heirOf(allBut(12L), MAX_BITS);
        assertThat(delivered(heir, 12, 16, THEN, 1)).containsExactly(12L);
        assertThat(delivered(heir, 16, 18, timestamp, epoch)).containsExactly(16L, 17L);
        assertThat(delivered(heirOf(heir, MAX_BITS), 12, 20, THEN, 1)).containsExactly(12L, 16L, 17L, 18L, 19L);
    }

    @Test
    void aNewerEpochAtAnUnfinishedOffsetDiscardsTheRestAtOnce() {
        UnfinishedOffsets heir = heirOf(allBut(12L), MAX_BITS);
        assertThat(delivered(heir, 12, 13, THEN, 2)).containsExactly(12L);
        assertThat(heir.toCommit(MAX_BITS).metadata()).isEmpty();
    }

    @Test
    void aReplayReplaysEvenAfterARestart() {
        UnfinishedOffsets heir = heirOf(allBut(12L), MAX_BITS);
        heir.sought(12);
        assertThat(heir.hasChanged()).isTrue();
        assertThat(heir.toCommit(MAX_BITS))
                .extracting(OffsetAndMetadata::offset, OffsetAndMetadata::metadata)
                .containsExactly(12L, "");
        assertThat(delivered(heir, 12, 15, THEN, 1)).containsExactly(12L, 13L, 14L);
    }

    @Test
    void aPartitionWithoutAnOffsetGetsOneAtItsFirstRecord() {
        UnfinishedOffsets offsets = new UnfinishedOffsets(ORDERS);
        assertThat(offsets.toCommit(MAX_BITS)).isNull();
        offsets.add(record(500, THEN, 3));
        assertThat(offsets.hasChanged()).isTrue();
        assertThat(offsets.toCommit(MAX_BITS)).isEqualTo(new OffsetAndMetadata(500, Optional.of(3), ""));
    }

    @Test
    void whatDoesNotFitTheMetadataIsRepeated() {
        assertThat(delivered(heirOf(allBut(10L, 12L, 14L, 16L), 2), 10, 20, THEN, 1))
                .containsExactly(10L, 12L, 14L, 15L, 16L, 17L, 18L, 19L);
        assertThat(allBut(10L).toCommit(0).metadata()).isEmpty();
    }

    @Test
    void aMillionRecordsWithHolesBehindOneSlowOneTakeAFewBytes() {
        UnfinishedOffsets offsets = allBut(10L);
        for (long offset = 20; offset < 3_000_000; offset += 3) {
            offsets.finish(offsets.add(record(offset, THEN, 1)));
        }
        assertThat(offsets.toCommit(MAX_BITS).metadata()).hasSizeBetween(10, 40);
    }

    @Test
    void theApplicationsMetadataIsKeptWhenThereIsNothingToAdd() {
        UnfinishedOffsets offsets = allBut();
        offsets.offer(new OffsetAndMetadata(20, "host-a"));
        offsets.offer(new OffsetAndMetadata(18, "host-b"));
        assertThat(offsets.toCommit(MAX_BITS).metadata()).isEqualTo("host-a");
    }
}
