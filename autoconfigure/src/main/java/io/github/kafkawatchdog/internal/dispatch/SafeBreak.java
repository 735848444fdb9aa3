package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;

/** Walks a listener's items until the budget is spent, and hands the rest back to the slice that they came from. */
public final class SafeBreak<T> implements Iterator<T> {

    static final String NOT_THE_POLLED_OBJECTS =
            "its items cannot be matched to the records that were polled: they are not the very same objects, as after a message"
                    + " converter, or several records share one. Convert in the deserializer, or take a List<ConsumerRecord>";

    private static final ThreadLocal<Boolean> explainedHere = ThreadLocal.withInitial(() -> false);

    private final Slice<?, ?> slice;
    private final Iterable<T> items;
    private final List<T> done = new ArrayList<>();
    private Iterator<T> remaining;
    private boolean promised;
    private boolean decided;

    private SafeBreak(Slice<?, ?> slice, Iterable<T> items) {
        this.slice = slice;
        this.items = items;
        this.remaining = items.iterator();
    }

    public static <T> Iterator<T> over(Iterable<T> items) {
        HandBacks handBacks = items instanceof Slice<?, ?> given ? given.handBacks : HandBacks.lastPolledHere();
        if (handBacks == null) {
            explainUnwatched();
            return items.iterator();
        }
        Slice<?, ?> slice = items instanceof Slice<?, ?> given ? given : handBacks.lastSlice();
        if (slice != null && slice.hasShrunk() && items != slice) {
            return new SafeBreak<>(slice, withoutHandedBack(items, slice));
        }
        String whyNever = handBacks.whyNever();
        if (whyNever == null && slice != null && items instanceof List<T> list) {
            handBacks.checkOnce(list, slice);
        }
        if (whyNever != null) {
            handBacks.explain(whyNever);
        }
        return slice != null && whyNever == null ? new SafeBreak<>(slice, items) : items.iterator();
    }

    /** For a worker's thread, which keeps its membership however long its batch takes. */
    public static void sayNothingOnThisThread() {
        explainedHere.set(true);
    }

    private static void explainUnwatched() {
        if (!explainedHere.get()) {
            explainedHere.set(true);
            WatchdogLog.info(
                    "thread=" + Thread.currentThread().getName(),
                    "Budget.within yields every record and hands none back, because this thread has polled no batch of a protected consumer.");
        }
    }

    /** A whole-batch retry passes the listener its first list again, with what it has handed back since. */
    private static <T> List<T> withoutHandedBack(Iterable<T> items, Slice<?, ?> slice) {
        List<T> all = new ArrayList<>();
        items.forEach(all::add);
        List<RecordPlace> places = RecordPlace.ofEach(all, slice);
        return places == null
                ? all
                : IntStream.range(0, all.size())
                        .filter(index -> places.get(index).isStillIn(slice))
                        .mapToObj(all::get)
                        .toList();
    }

    @Override
    public boolean hasNext() {
        // The first item always goes out, so that every loop makes progress.
        if (!promised && !decided && !done.isEmpty() && remaining.hasNext() && slice.handBacks.isTimeToBreak(slice)) {
            decided = true;
            List<T> kept = slice.handBacks.handBack(slice, done, rest());
            // A slice's own iterator ends where the slice now does.
            remaining = items == slice ? skipDone() : kept.iterator();
        }
        promised = promised || remaining.hasNext();
        return promised;
    }

    @SuppressWarnings("unchecked")
    private List<T> rest() {
        List<T> rest = new ArrayList<>();
        if (items == slice) {
            // By index, or a tracer would start their spans now.
            slice.parts.forEach(part -> rest.addAll((List<T>) part.source.range(part.from, part.to)));
            return rest.subList(done.size(), rest.size());
        }
        remaining.forEachRemaining(rest::add);
        return rest;
    }

    private Iterator<T> skipDone() {
        Iterator<T> again = items.iterator();
        done.forEach(yielded -> again.next());
        return again;
    }

    @Override
    public T next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        promised = false;
        T item = remaining.next();
        done.add(item);
        return item;
    }
}
