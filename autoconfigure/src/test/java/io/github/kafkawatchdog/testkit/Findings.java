package io.github.kafkawatchdog.testkit;

import java.util.List;

/**
 * Everything that went wrong in a group.
 *
 * @param lost sent, but neither handled nor excused
 * @param reordered first handled after a later record of the same partition
 * @param repeated one entry for each handling of a record after its first
 * @param overlaps work begun while another member was at work on the same partition
 * @param committedAhead covered by a commit before they were handled
 * @param evictions one entry, the member, for each time that a client lost its partitions
 */
public record Findings(
        List<RecordId> lost,
        List<RecordId> reordered,
        List<RecordId> repeated,
        List<Handling> overlaps,
        List<RecordId> committedAhead,
        List<String> evictions) {

    /** No record was lost, reordered or committed before it was handled. */
    public void assertSafe() {
        assertNone("lost", lost);
        assertNone("reordered", reordered);
        assertNone("committed ahead of the work", committedAhead);
    }

    /** Safe, and no eviction, repeat or overlap either. */
    public void assertClean() {
        assertSafe();
        assertNone("evictions", evictions);
        assertNone("repeated", repeated);
        assertNone("overlaps", overlaps);
    }

    @Override
    public String toString() {
        return "%d lost, %d reordered, %d repeated, %d overlaps, %d committed ahead, %d evictions"
                .formatted(
                        lost.size(),
                        reordered.size(),
                        repeated.size(),
                        overlaps.size(),
                        committedAhead.size(),
                        evictions.size());
    }

    private void assertNone(String fault, List<?> found) {
        if (!found.isEmpty()) {
            throw new AssertionError("%s, starting with %s (in all: %s)"
                    .formatted(fault, found.subList(0, Math.min(5, found.size())), this));
        }
    }
}
