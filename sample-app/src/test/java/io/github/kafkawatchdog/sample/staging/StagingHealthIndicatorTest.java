package io.github.kafkawatchdog.sample.staging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StagingHealthIndicatorTest {

    /** The table's size is given every 2 s, and 50 orders leave it a second. A dot is UP, and ! is DEGRADED. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            grows                         | 0 70 140 210 280 350         | ...!!!
            grows, but nothing waits long | 10 20 30 40 50 60            | ......
            takes a backlog and drains it | 0 900 1800 1700 1600 1500    | ......
            grows, with a dip             | 200 300 400 500 490 600      | ...!!!
            grows, and then drains        | 200 300 400 500 450 400 350  | ...!!!.
            grows, and is emptied         | 200 300 400 500 0            | ...!.
            """)
    void aTableThat(String description, String sizes, String expected) {
        StagingTable table = mock(StagingTable.class);
        Clock clock = mock(Clock.class);
        StagingHealthIndicator indicator = new StagingHealthIndicator(table, clock);
        StringBuilder statuses = new StringBuilder();

        for (String size : sizes.split(" ")) {
            when(clock.instant()).thenReturn(Instant.ofEpochSecond(2L * statuses.length()));
            when(table.count(State.WAITING)).thenReturn(Integer.parseInt(size));
            when(table.longestWait()).thenReturn(Duration.ofMillis(20 * Long.parseLong(size)));
            statuses.append(indicator.health().getStatus().getCode().equals("DEGRADED") ? '!' : '.');
        }

        assertThat(statuses).hasToString(expected);
    }
}
