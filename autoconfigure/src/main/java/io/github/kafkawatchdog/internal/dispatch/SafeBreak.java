package io.github.kafkawatchdog.internal.dispatch;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Walks a listener's records until the budget is spent, and hands the rest back to the slice that they came from. */
public final class SafeBreak<K, V> implements Iterator<ConsumerRecord<K, V>> {

    /** Weak, so that an idle thread keeps no records alive. The container holds the slice while the listener runs. */
    private static final ThreadLocal<WeakReference<Slice<?, ?>>> lastSlice = new ThreadLocal<>();

    private final Slice<?, ?> slice;
    private final List<ConsumerRecord<K, V>> records = new ArrayList<>();
    private int index;
    private boolean promised;
    private boolean refused;

    private SafeBreak(Slice<?, ?> slice, Iterable<ConsumerRecord<K, V>> source) {
        this.slice = slice;
        for (ConsumerRecord<K, V> record : source) {
            // A whole-batch retry passes the listener its first list again, with what it has handed back since.
            if (!slice.wasHandedBack(record)) {
                records.add(record);
            }
        }
    }

    public static <K, V> Iterator<ConsumerRecord<K, V>> over(Iterable<ConsumerRecord<K, V>> records) {
        WeakReference<Slice<?, ?>> last = lastSlice.get();
        Slice<?, ?> slice = last != null ? last.get() : null;
        if (records instanceof Slice<?, ?> given) {
            slice = given;
        }
        return slice != null ? new SafeBreak<>(slice, records) : records.iterator();
    }

    static void offer(Slice<?, ?> slice) {
        lastSlice.set(new WeakReference<>(slice));
    }

    @Override
    public boolean hasNext() {
        if (!promised && index < records.size()) {
            if (!refused && slice.isTimeToBreak()) {
                refused = !slice.handBack(records.subList(0, index), records.subList(index, records.size()));
                index = refused ? index : records.size();
            }
            promised = index < records.size();
        }
        return promised;
    }

    @Override
    public ConsumerRecord<K, V> next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        promised = false;
        return records.get(index++);
    }
}
