package io.github.kafkawatchdog.internal.offsets;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.zip.CRC32;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What has finished beyond a committed offset, as kept in the commit's metadata. This is a stored format, described in
 * {@code docs/workers.md}: any change to it needs a new version in the marker.
 *
 * <p>It lists the offsets that have not finished, so holes in a partition's offsets cost next to nothing. Each is written
 * as its distance from the one before. The code for a distance is never longer than the codes for its two parts, so the
 * list cannot grow when a record finishes, and its size need only be checked when a record is added.
 */
final class CommitMetadata {

    private static final String MARKER = "kwd:1:";

    /** Every offset from the committed one up to this has finished, except those in {@link #unfinished}. */
    final long end;

    /** In ascending order. */
    final long[] unfinished;

    /** The highest timestamp and leader epoch of the finished records, or -1. No newer record can be one of them. */
    final long newestTimestamp;

    final int newestEpoch;

    CommitMetadata(long end, long[] unfinished, long newestTimestamp, int newestEpoch) {
        this.end = end;
        this.unfinished = unfinished;
        this.newestTimestamp = newestTimestamp;
        this.newestEpoch = newestEpoch;
    }

    /** Says only that records may have run out of order. */
    static CommitMetadata listingNothing(long committed) {
        return new CommitMetadata(committed, new long[0], -1, -1);
    }

    /** The size of the code for an offset that is this far, 1 or more, from the one before. */
    static int bitsFor(long distance) {
        return 2 * (Long.SIZE - Long.numberOfLeadingZeros(distance + 1)) - 2;
    }

    String encode(TopicPartition partition, long committed) {
        Bits bits = new Bits(new BitSet(), Integer.MAX_VALUE);
        bits.write(end - committed);
        bits.write(newestTimestamp + 1);
        bits.write(newestEpoch + 1L);
        bits.write(unfinished.length);
        long previous = committed - 1;
        for (long offset : unfinished) {
            bits.write(offset - previous - 1);
            previous = offset;
        }
        byte[] body = Arrays.copyOf(bits.set.toByteArray(), (bits.position + 7) / 8);
        ByteBuffer bytes = ByteBuffer.allocate(Integer.BYTES + body.length)
                .putInt(checksum(partition, committed, body))
                .put(body);
        return MARKER + Base64.getUrlEncoder().withoutPadding().encodeToString(bytes.array());
    }

    /** Returns null unless this version wrote the metadata, for this very partition and offset, and it is intact. */
    static @Nullable CommitMetadata decode(TopicPartition partition, OffsetAndMetadata commit) {
        if (!commit.metadata().startsWith(MARKER)) {
            return null;
        }
        try {
            byte[] bytes = Base64.getUrlDecoder().decode(commit.metadata().substring(MARKER.length()));
            byte[] body = Arrays.copyOfRange(bytes, Integer.BYTES, bytes.length);
            return ByteBuffer.wrap(bytes).getInt() == checksum(partition, commit.offset(), body)
                    ? read(new Bits(BitSet.valueOf(body), body.length * Byte.SIZE), commit.offset())
                    : null;
        } catch (IllegalArgumentException | ArithmeticException damaged) {
            return null;
        }
    }

    private static @Nullable CommitMetadata read(Bits bits, long committed) {
        long end = Math.addExact(committed, bits.read());
        long newestTimestamp = bits.read() - 1;
        int newestEpoch = Math.toIntExact(bits.read() - 1);
        long count = bits.read();
        if (count > bits.length) {
            return null;
        }
        long[] unfinished = new long[(int) count];
        long previous = committed - 1;
        for (int i = 0; i < unfinished.length; i++) {
            previous = Math.addExact(previous, bits.read() + 1);
            unfinished[i] = previous;
        }
        return previous < end ? new CommitMetadata(end, unfinished, newestTimestamp, newestEpoch) : null;
    }

    /** Covers the topic, partition and offset too: a tool that moves or copies an offset may keep its metadata. */
    private static int checksum(TopicPartition partition, long committed, byte[] body) {
        CRC32 crc = new CRC32();
        crc.update((partition.topic() + ":" + partition.partition() + ":" + committed + ":")
                .getBytes(StandardCharsets.UTF_8));
        crc.update(body);
        return (int) crc.getValue();
    }

    /** Numbers from 0 in the exponential Golomb code of order 1. */
    private static final class Bits {

        final BitSet set;
        final int length;
        int position;

        Bits(BitSet set, int length) {
            this.set = set;
            this.length = length;
        }

        void write(long number) {
            long code = number + 2;
            int width = Long.SIZE - Long.numberOfLeadingZeros(code);
            position += width - 2;
            for (int bit = width - 1; bit >= 0; bit--) {
                set.set(position++, (code >>> bit & 1) == 1);
            }
        }

        long read() {
            int first = set.nextSetBit(position);
            int width = first - position + 2;
            if (first < 0 || width >= Long.SIZE || first + width > length) {
                throw new IllegalArgumentException("Not a number");
            }
            long code = 0;
            for (position = first; position < first + width; position++) {
                code = code << 1 | (set.get(position) ? 1 : 0);
            }
            return code - 2;
        }
    }
}
