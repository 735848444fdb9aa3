package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** Slicing must not take away what batching is for. */
@SideBySide
class BatchEconomyTest extends Overload {

    private static final int FULL_POLL = 500;

    private final List<Integer> sizes = new CopyOnWriteArrayList<>();

    /** With records free, throughput is in proportion to the size of a call, and stock's calls are full polls. */
    @Test
    void aLargeFixedCostSettlesWithinADozenCallsAtFourFifthsOfStockThroughput() {
        int calls = 14;
        topic.sendTo(0, calls * FULL_POLL);
        service()
                .onBatch(records -> {
                    sizes.add(records.size());
                    Wait.sleep(sizes.size() < calls ? 2200 : 0);
                    scenario.handleAll(records, 0);
                })
                .start();

        scenario.finish().assertClean();
        assertThat(sizes.subList(11, calls).stream()
                        .mapToInt(Integer::intValue)
                        .average()
                        .orElseThrow())
                .as("the mean of calls 12 to 14 in %s", sizes)
                .isGreaterThanOrEqualTo(0.8 * FULL_POLL);
    }

    @Test
    void aQuickListenerGetsFullPolls() {
        topic.sendTo(0, 10 * FULL_POLL);
        service()
                .onBatch(records -> {
                    sizes.add(records.size());
                    scenario.handleAll(records, 0);
                })
                .start();

        scenario.finish().assertClean();
        assertThat(sizes)
                .filteredOn(size -> size == FULL_POLL)
                .as("full polls in %s", sizes)
                .hasSizeGreaterThanOrEqualTo(8);
    }

    /** Nothing can foresee the long call. */
    @Test
    void slowRecordsThatSitTogetherSpoilOneSliceOnly() {
        topic.sendTo(0, 8 * FULL_POLL);
        List<Long> overlong = new CopyOnWriteArrayList<>();
        service()
                .onBatch(records -> {
                    sizes.add(records.size());
                    long slow = records.stream()
                            .filter(record -> record.offset() >= 700 && record.offset() < 710)
                            .count();
                    if (500 * slow >= 4000) {
                        overlong.add(records.get(0).offset());
                    }
                    Wait.sleep(500 * slow);
                    scenario.handleAll(records, 0);
                })
                .start();

        scenario.finish().assertSafe();
        assertThat(overlong).hasSize(1);
        assertThat(sizes.subList(sizes.size() - 3, sizes.size()))
                .as("the last calls")
                .contains(FULL_POLL);
    }
}
