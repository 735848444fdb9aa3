package io.github.kafkawatchdog.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** At a 4 s interval and 500 records a poll, where the target is 800 ms. */
class SliceSizerTest {

    private static final long MS = 1_000_000;

    private record Call(int records, long millis) {}

    private final SliceSizer sizer = new SliceSizer(800 * MS, 4000 * MS, 4000 * MS);

    private List<Call> run(int calls, IntToLongFunction millis) {
        List<Call> made = new ArrayList<>();
        for (int i = 0; i < calls; i++) {
            int records = Math.min(500, sizer.size());
            Call call = new Call(records, millis.applyAsLong(records));
            sizer.completed(records, call.millis * MS);
            made.add(call);
        }
        return made;
    }

    @Test
    void aQuickListenerGetsFullPollsFromItsSecondCall() {
        assertThat(run(5, records -> 1)).extracting(Call::records).containsExactly(2, 500, 500, 500, 500);
    }

    @Test
    void slowRecordsSettleOnTheTarget() {
        assertThat(run(10, records -> 20L * records).subList(1, 10))
                .allMatch(call -> call.millis > 700 && call.millis <= 820);
    }

    @ParameterizedTest
    @ValueSource(longs = {900, 1500, 2200, 3000})
    void aLargeFixedCostGetsFullPollsWithinADozenCalls(long fixed) {
        Random jitter = new Random(1);
        List<Call> calls = run(30, records -> fixed + jitter.nextInt(60));
        assertThat(calls.subList(11, 30)).allMatch(call -> call.records == 500);
    }

    @Test
    void aFixedCostThatAppearsLaterIsLearnedToo() {
        run(10, records -> 20L * records);
        assertThat(run(20, records -> 2200).subList(11, 20)).allMatch(call -> call.records == 500);
    }

    @Test
    void aTrickleOfSingleRecordsDoesNotPinTheSize() {
        for (int i = 0; i < 10; i++) {
            sizer.completed(1, 2200 * MS);
        }
        assertThat(run(12, records -> 2200).get(11).records).isEqualTo(500);
    }

    @ParameterizedTest
    @CsvSource({"0,500", "0,1100", "0,1900", "1000,20", "2200,5", "2200,50", "2200,400", "3000,100"})
    void noSliceOfASteadyCostPassesTheInterval(long fixed, long each) {
        assertThat(run(60, records -> fixed + each * records)).allMatch(call -> call.millis < 4000);
    }

    @ParameterizedTest
    @ValueSource(longs = {20, 500, 1500, 2300})
    void aSuddenSlowdownCostsOneEvictionAndNoLoop(long each) {
        run(10, records -> 1);
        assertThat(run(60, records -> each * records))
                .filteredOn(call -> call.millis >= 4000)
                .hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {50, 200, 1000, 1500})
    void costsThatVaryAreNotTakenForAFixedOne(int most) {
        Random random = new Random(most);
        List<Call> calls =
                run(2000, records -> random.ints(records, most / 10, most).sum());
        assertThat(calls.stream().filter(call -> call.millis >= 4000)).isEmpty();
    }

    @Test
    void aCallThatFailedEarlyDoesNotLookQuick() {
        run(5, records -> 20L * records);
        int before = sizer.size();
        sizer.failed(before, MS);
        assertThat(sizer.size()).isEqualTo(before);
    }
}
