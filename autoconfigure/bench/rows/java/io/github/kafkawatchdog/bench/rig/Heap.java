package io.github.kafkawatchdog.bench.rig;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;

/** Measures the heap that is in use. */
public final class Heap {

    private Heap() {}

    /** The least of several, since the consumers go on allocating, and some objects take two collections to go. */
    public static long live() {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 3; i++) {
            least = Math.min(least, afterCollection());
        }
        return least;
    }

    public static long afterCollection() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }
}
