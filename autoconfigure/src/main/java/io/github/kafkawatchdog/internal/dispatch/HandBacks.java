package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Dispatch;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides what {@code Budget.within} may hand back of one consumer's slices. For the consumer's thread.
 *
 * <p>The tracker lowers a commit that would cover records that were handed back, but it sees only what passes through
 * the consumer. So nothing is handed back where the slice's end may leave by another way, or has left already.
 */
final class HandBacks {

    /** Weak, so that a thread keeps no closed consumer alive. */
    private static final ThreadLocal<WeakReference<HandBacks>> lastPolledHere = new ThreadLocal<>();

    private final WeakReference<HandBacks> self = new WeakReference<>(this);
    private final OffsetTracker offsets;
    private final ConsumerContext context;
    private final Runnable onHandBack;

    /** The reasons that have been logged, of a fixed few. */
    private final Set<String> explained = ConcurrentHashMap.newKeySet();

    /** Weak, so that an idle consumer keeps no records alive. The application holds the slice while it works. */
    private WeakReference<@Nullable Slice<?, ?>> last = new WeakReference<>(null);

    private @Nullable Thread thread;
    private long breakAt;
    private long slices;

    private boolean mayHold;
    private boolean checked;
    private boolean sendsOffsetsItself;

    HandBacks(OffsetTracker offsets, ConsumerContext context, Runnable onHandBack) {
        this.offsets = offsets;
        this.context = context;
        this.onHandBack = onHandBack;
    }

    static @Nullable HandBacks lastPolledHere() {
        WeakReference<HandBacks> found = lastPolledHere.get();
        return found != null ? found.get() : null;
    }

    /** The application is about to get this slice. {@code mayHold} is false if its records must all go out. */
    void offer(Slice<?, ?> slice, boolean mayHold) {
        lastPolledHere.set(self);
        last = new WeakReference<>(slice);
        thread = Thread.currentThread();
        breakAt = context.ticker().nanos() + context.plan().breakAfter();
        slices++;

        this.mayHold = mayHold;
    }

    @Nullable
    Slice<?, ?> lastSlice() {
        return last.get();
    }

    /** Only a transaction needs the consumer's group metadata. */
    void groupMetadataAsked() {
        sendsOffsetsItself = sendsOffsetsItself
                || (context.plan().traits().whyNoHandBack() == null
                        && !context.owner().isContainersOwnCall());
    }

    /** Returns why nothing of this consumer's can be handed back from this thread, if that is so. */
    @Nullable
    String whyNever() {
        Plan plan = context.plan();
        if (plan.dispatch() == Dispatch.OBSERVED) {
            return "this consumer is only observed (" + plan.why() + ")";
        } else if (plan.client().commitsInBackground()) {
            return "auto-commit under group.protocol=consumer may already have committed the whole batch";
        } else if (thread != Thread.currentThread()) {
            return "it is not running on the thread that polled";
        } else if (sendsOffsetsItself) {
            return "the listener reads groupMetadata(), so it may send the end of its batch to a transaction itself";
        }
        return plan.traits().whyNoHandBack();
    }

    /** Says at the first use, and not only in the first slowdown, if a listener's list is of no use. */
    void checkOnce(List<?> items, Slice<?, ?> slice) {
        if (!checked && RecordPlace.ofEach(new ArrayList<>(items), slice) == null) {
            explain(SafeBreak.NOT_THE_POLLED_OBJECTS);
        }
        checked = true;
    }

    boolean isTimeToBreak(Slice<?, ?> slice) {
        return !slice.sealed && context.ticker().nanos() - breakAt >= 0;
    }

    /** Hands back as much of {@code rest} as is safe, and returns the part of it that must still be handled. */
    <T> List<T> handBack(Slice<?, ?> slice, List<T> done, List<T> rest) {
        List<T> items = new ArrayList<>(done);
        items.addAll(rest);
        List<RecordPlace> places = RecordPlace.ofEach(items, slice);
        String whyNot = places == null ? SafeBreak.NOT_THE_POLLED_OBJECTS : whyNotNow(slice);
        if (places == null || whyNot != null) {
            explain(Objects.requireNonNull(whyNot));
            return rest;
        }
        List<RecordPlace> ofRest = places.subList(done.size(), places.size());
        if (takeBack(slice, places.subList(0, done.size()), ofRest)) {
            onHandBack.run();
        }
        List<T> kept = new ArrayList<>();
        for (int i = 0; i < rest.size(); i++) {
            if (ofRest.get(i).isStillIn(slice)) {
                kept.add(rest.get(i));
            }
        }
        if (kept.size() == rest.size()) {
            explain("the rest is not the end of the batch as it was polled, or a commit or a seek has passed it");
        }
        return kept;
    }

    private @Nullable String whyNotNow(Slice<?, ?> slice) {
        if (slice.offsetsRead) {
            return "nextOffsets() was read before the loop, and covers the whole batch";
        } else if (!mayHold) {
            return "this batch had to go out whole";
        }
        // What the application does after its loop shows only once it has been through one.
        return slices == 1 ? "this is the consumer's first batch" : whyNever();
    }

    /**
     * Takes back each partition's records after the last one that is done. A container's listener names a failed record
     * by its index, so there only the end of the whole batch goes back, which shifts no index.
     */
    private <K, V> boolean takeBack(Slice<K, V> slice, List<RecordPlace> done, List<RecordPlace> rest) {
        int[] cuts = slice.parts.stream().mapToInt(part -> part.from).toArray();
        done.forEach(place -> cuts[place.part()] = Math.max(cuts[place.part()], place.index() + 1));
        BitSet hasRest = new BitSet();
        rest.stream().filter(place -> place.index() >= cuts[place.part()]).forEach(place -> hasRest.set(place.part()));

        boolean any = false;
        for (int i = cuts.length - 1; i >= 0; i--) {
            Batch.Part<K, V> part = slice.parts.get(i);
            if (hasRest.get(i)
                    && cuts[i] < part.to
                    && !part.source.released
                    && offsets.mayTakeBack(part.source.partition, part.source.offsetAt(cuts[i]))) {
                slice.takeBack(part, cuts[i], offsets);
                any = true;
            }
            if (part.to > part.from && context.plan().traits().container()) {
                break;
            }
        }
        return any;
    }

    void explain(String why) {
        if (explained.add(why)) {
            context.observer().notice("Budget.within yields every record and hands none back, because " + why + ".");
        }
    }
}
