package io.github.kafkawatchdog.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.zip.CRC32;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommitMetadataTest {

    private static final TopicPartition ORDERS = new TopicPartition("orders", 3);

    /** Groups have this stored. It must stay readable for as long as version 1 is. */
    private static final String VERSION_1 = "kwd:1:G1hThoDkAAAAAIDZblsVwG4FBZAJ";

    private static CommitMetadata decode(long offset, String metadata) {
        return CommitMetadata.decode(ORDERS, new OffsetAndMetadata(offset, metadata));
    }

    @Test
    void aKeptSampleOfVersion1IsReadAndWrittenAsEver() {
        CommitMetadata sample = new CommitMetadata(1500, new long[] {1207, 1208, 1247, 1399}, 1_767_225_600_000L, 4);
        assertThat(sample.encode(ORDERS, 1207)).isEqualTo(VERSION_1);
        assertThat(decode(1207, VERSION_1)).usingRecursiveComparison().isEqualTo(sample);
    }

    @Test
    void anyListSurvivesTheRoundTrip() {
        Random random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            long committed = random.nextLong(1L << random.nextInt(1, 62));
            long[] unfinished = new long[random.nextInt(60)];
            long offset = committed - 1;
            for (int i = 0; i < unfinished.length; i++) {
                offset += 1 + random.nextLong(1L << random.nextInt(40));
                unfinished[i] = offset;
            }
            CommitMetadata metadata = new CommitMetadata(
                    offset + 1 + random.nextInt(1000),
                    unfinished,
                    random.nextLong(-1, 1L << 45),
                    random.nextInt(-1, 99));
            assertThat(decode(committed, metadata.encode(ORDERS, committed)))
                    .usingRecursiveComparison()
                    .isEqualTo(metadata);
        }
    }

    @Test
    void theListNeverGrowsWhenARecordBetweenTwoOthersFinishes() {
        for (long before = 1; before < 600; before++) {
            for (long after = 1; after < 600; after++) {
                if (CommitMetadata.bitsFor(before + after)
                        > CommitMetadata.bitsFor(before) + CommitMetadata.bitsFor(after)) {
                    throw new AssertionError(before + " and " + after);
                }
            }
        }
    }

    @Test
    void theLongestListFitsABrokersDefaultLimit() {
        long first = Long.MAX_VALUE / 4;
        long[] unfinished = LongStream.rangeClosed(first, first + UnfinishedOffsets.MAX_BITS / 2)
                .toArray();
        CommitMetadata longest =
                new CommitMetadata(Long.MAX_VALUE / 2, unfinished, Long.MAX_VALUE / 2, Integer.MAX_VALUE);
        assertThat(longest.encode(ORDERS, 0)).hasSizeLessThanOrEqualTo(4096);
        assertThat(decode(0, longest.encode(ORDERS, 0)))
                .usingRecursiveComparison()
                .isEqualTo(longest);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "kwd:1:", "kwd:1:AA", "kwd:1:AAAAAA", "kwd:1:é!", "bgAJCQ==", "{\"host\":\"a\"}"})
    void foreignMetadataIsIgnored(String metadata) {
        assertThat(decode(1207, metadata)).isNull();
    }

    @Test
    void aNewerVersionIsIgnored() {
        assertThat(decode(1207, VERSION_1.replace("kwd:1:", "kwd:2:"))).isNull();
        assertThat(decode(1207, VERSION_1.replace("kwd:1:", "kwd:11:"))).isNull();
    }

    @Test
    void metadataThatWasMovedToAnotherOffsetOrPartitionIsIgnored() {
        assertThat(decode(0, VERSION_1)).isNull();
        assertThat(CommitMetadata.decode(new TopicPartition("orders", 4), new OffsetAndMetadata(1207, VERSION_1)))
                .isNull();
        assertThat(CommitMetadata.decode(new TopicPartition("eu.orders", 3), new OffsetAndMetadata(1207, VERSION_1)))
                .isNull();
    }

    @Test
    void everyTruncationAndEveryFlippedBitIsNoticed() {
        for (int length = 0; length < VERSION_1.length(); length++) {
            assertThat(decode(1207, VERSION_1.substring(0, length))).isNull();
        }
        byte[] bytes = Base64.getUrlDecoder().decode(VERSION_1.substring("kwd:1:".length()));
        for (int bit = 0; bit < bytes.length * 8; bit++) {
            byte[] damaged = bytes.clone();
            damaged[bit / 8] ^= (byte) (1 << bit % 8);
            assertThat(decode(1207, "kwd:1:" + Base64.getUrlEncoder().encodeToString(damaged)))
                    .isNull();
        }
    }

    @Test
    void nonsenseUnderACorrectChecksumIsIgnoredOrWellFormed() {
        Random random = new Random(2);
        int ignored = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] body = new byte[random.nextInt(40)];
            for (int i = 0; i < body.length; i++) {
                body[i] = (byte) (random.nextInt(3) == 0 ? 0 : random.nextInt());
            }
            CRC32 crc = new CRC32();
            crc.update("orders:3:7:".getBytes(StandardCharsets.UTF_8));
            crc.update(body);
            byte[] bytes = ByteBuffer.allocate(4 + body.length)
                    .putInt((int) crc.getValue())
                    .put(body)
                    .array();
            CommitMetadata read = decode(7, "kwd:1:" + Base64.getUrlEncoder().encodeToString(bytes));
            if (read == null) {
                ignored++;
            } else {
                assertThat(read.unfinished).isSorted();
                assertThat(Arrays.stream(read.unfinished).allMatch(offset -> offset >= 7 && offset < read.end))
                        .isTrue();
            }
        }
        assertThat(ignored).isBetween(1, 19_999);
    }
}
