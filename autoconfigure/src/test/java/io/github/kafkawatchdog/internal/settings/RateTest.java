package io.github.kafkawatchdog.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RateTest {

    @ParameterizedTest
    @CsvSource({
        "200/s,200,200/s",
        "200/sec,200,200/s",
        "' 200 / S ',200,200/s",
        "200 per second,200,200/s",
        "200/1s,200,200/s",
        "12000/min,200,12000/m",
        "7200/h,2,7200/h",
        "0.125/s,0.125,0.125/s",
        "2.5/s,2.5,2.5/s",
        "86400/day,1,86400/d",
        "none,Infinity,none"
    })
    void aRateIsReadAsPeopleTypeIt(String typed, double perSecond, String shown) {
        Rate rate = Rate.parse(typed);
        assertThat(rate.perSecond()).isEqualTo(perSecond);
        assertThat(rate).hasToString(shown).isEqualTo(Rate.parse(shown));
    }

    @ParameterizedTest
    @CsvSource({
        "200,'per second, minute or hour'",
        "0,no record through",
        "0/s,no record through",
        "-5/s,no record through",
        "200/,unit",
        "200/ms,unit",
        "200/10s,unit",
        "200/month,unit",
        "200s,not a rate",
        "fast,not a rate",
        "'',not a rate",
        "'1,000/s',thousands separator",
        "1.000/s,thousands separator",
        "1 000/s,thousands separator",
        "0.5/d,one a day",
        "99999999999999999999/s,a billion"
    })
    void nonsenseIsRefusedWithTheValueTheCauseAndTheFix(String typed, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Rate.parse(typed))
                .withMessageContainingAll("rate is '" + typed + "'", cause, "Write ");
    }
}
