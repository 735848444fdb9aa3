package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.support.Ticker;
import java.util.Iterator;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;

/**
 * A batch whose iterator ends early once its time is up. A record counts as delivered when an iterator yields it, so
 * whatever the container does not reach stays held. A second iterator yields the same records again, and then goes on.
 */
final class CutBatch<K, V> extends Batch<K, V> {

    private final Ticker ticker;
    private final long cutAt;
    private final Runnable onCut;
    private boolean started;
    private boolean cut;
    private boolean listed;

    CutBatch(
            List<Part<K, V>> parts,
            @Nullable ConsumerRecords<K, V> freshPoll,
            Ticker ticker,
            long cutAfter,
            Runnable onCut) {
        super(parts, freshPoll);
        this.ticker = ticker;
        this.cutAt = ticker.nanos() + cutAfter;
        this.onCut = onCut;
    }

    /** Whether someone took the records as lists, which no cut reaches. */
    synchronized boolean wasListed() {
        return listed;
    }

    @Override
    int end(Part<K, V> part) {
        return cut || sealed || part.source.released ? part.to : part.source.size;
    }

    @Override
    synchronized void beforeListing() {
        if (!cut && !sealed && !listed) {
            listed = true;
            for (Part<K, V> part : parts) {
                part.deliverUpTo(end(part));
            }
        }
    }

    @Override
    public Iterator<ConsumerRecord<K, V>> iterator() {
        return new Walk(parts) {
            @Override
            boolean mayGrow(Part<K, V> reached) {
                if (reached.to == end(reached)) {
                    return false;
                }
                // The first record always goes out, or a slow container would get none.
                if (started && ticker.nanos() - cutAt >= 0) {
                    cut = true;
                    onCut.run();
                }
                return !cut;
            }

            @Override
            void grown(Part<K, V> reached, int to) {
                started = true;
                if (!sealed) {
                    reached.deliverUpTo(to);
                }
            }
        };
    }
}
