package io.github.kafkawatchdog.sample.orders;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ChargeLogTest {

    @Test
    void aRepeatCountsAgainstTheStrategyOfTheCallBeforeIt() {
        ChargeLog charges = new ChargeLog();
        charges.record(1, "observed");
        charges.record(1, "observed");
        charges.record(1, "protected");
        charges.record(1, "workers");
        charges.record(2, "workers");

        assertThat(charges.totals()).isEqualTo(new ChargeLog.Totals(2, Map.of("observed", 2L, "protected", 1L)));
        assertThat(charges.totals().repeated()).isEqualTo(3);
    }
}
