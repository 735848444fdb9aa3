package io.github.kafkawatchdog.scenario.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Protocol;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An eviction while Spring's assigned callback waits for a killed member's transaction. Times are seconds. */
class OpenTransactionExcuseTest {

    @ParameterizedTest(name = "{0}, last owner {1}, assigned at {2}, at work: {3}")
    @CsvSource({
        "TRANSACTION,KILLED,10,false,true",
        "RECORD,KILLED,10,false,false",
        "TRANSACTION,CLOSED,10,false,false",
        "TRANSACTION,KILLED,40,false,false",
        "TRANSACTION,KILLED,10,true,false"
    })
    void onlyTheNextOwnerThatNeverGotToWorkIsExcused(
            Style style, Trace.End end, double assignedAt, boolean worked, boolean excused) {
        MemberTrace last = new MemberTrace("last").owns(0, 4, end);
        MemberTrace next = new MemberTrace("next").owns(assignedAt, 70, Trace.End.LOST);
        if (worked) {
            next.handles(0, 20, 20.1);
        }
        Script script = new Script(1, Protocol.CONSUMER, style, 1, false, false, 0, List.of());

        Judge.Verdict verdict = Judge.of(script, new Trace(List.of(last.trace(), next.trace()), List.of()));

        assertThat(verdict.faults()).hasSize(excused ? 0 : 1);
    }
}
