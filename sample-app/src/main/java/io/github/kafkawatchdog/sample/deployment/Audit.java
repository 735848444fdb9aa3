package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.cluster.GroupSnapshot;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.DeadLetters;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/**
 * The broker's offsets, checked order by order against what reached the downstream.
 *
 * @param lost orders whose offset is committed, but which did not reach the downstream, and are neither in the
 *     staging table nor dead letters
 */
public record Audit(GroupSnapshot group, long lost) {

    /**
     * An order is committed after it is staged, handled or dead-lettered, and leaves the table after it is handled.
     * Reading the offsets, then the table, then the charges therefore finds an order that moves on during the check.
     */
    static Audit of(GroupSnapshot group, List<Integer> unsettled, ChargeLog charges, DeadLetters deadLetters) {
        Set<Integer> staged = Set.copyOf(unsettled);
        long lost = Arrays.stream(charges.unhandledBelow(group.committedEnd()))
                .filter(order -> group.hasCommitted(order) && !staged.contains(order) && !deadLetters.contains(order))
                .count();
        return new Audit(group, lost);
    }
}
