package io.github.kafkawatchdog.internal.keepalive;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.PollClock;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.Traits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The interval is 100 s and the budget 40 s. The call began at zero, and the timer looks once a second. */
class WorkingCallRuleTest {

    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    private final Map<String, Object> config = new HashMap<>(Map.of("max.poll.interval.ms", 100_000));
    private final List<Long> polledAt = new ArrayList<>();
    private Duration transactionTimeout;
    private long pollTook;

    private boolean joining;
    private KeepAlive keepAlive;
    private long now;

    @Test
    void aCallThatWorksIsPolledForFromShortlyBeforeTheIntervalUntilTenIntervals() {
        run(1200, second -> true);

        assertThat(polledAt).startsWith(95L).endsWith(1000L);
        assertThat(keepAlive.hasGivenUp()).isTrue();
    }

    @Test
    void aCallThatHangsFromTheStartIsNeverPolledFor() {
        run(300, second -> false);

        assertThat(polledAt).isEmpty();
    }

    @Test
    void thePollsEndWhenTheWorkDoes() {
        run(600, second -> second <= 250);

        assertThat(polledAt).last().isEqualTo(250L);
        assertThat(keepAlive.hasGivenUp()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 35, 48, 59})
    void recordsOfUpToTheIntervalLessTheBudgetNeverLeaveAnIntervalWithoutAPoll(int recordTakes) {
        run(500, second -> second % recordTakes == 0);

        polledAt.add(0, 0L);
        polledAt.add(500L);
        assertThat(IntStream.range(1, polledAt.size()).mapToLong(i -> polledAt.get(i) - polledAt.get(i - 1)))
                .allMatch(gap -> gap < 100);
    }

    @ParameterizedTest
    @CsvSource({"20, 150", "120, 260"})
    void aMemberThatHasLeftIsNotBroughtBack(long hangsFrom, long hangsUntil) {
        run(400, second -> second <= hangsFrom || second >= hangsUntil);

        assertThat(polledAt).allMatch(second -> second <= hangsFrom);
    }

    @Test
    void aJoinIsSeenThroughThoughTheThreadRestsButNotForEver() {
        joining = true;
        run(400, second -> second <= 96);

        assertThat(polledAt).contains(150L).last().isEqualTo(195L);
    }

    @Test
    void nothingIsGainedPastATransactionsTimeout() {
        transactionTimeout = Duration.ofSeconds(300);
        run(600, second -> true);

        assertThat(polledAt).last().isEqualTo(300L);
    }

    @ParameterizedTest
    @CsvSource({"classic, 94", "consumer, 95"})
    void onlyAClassicClientsClockStartedInsideASlowPoll(String protocol, long firstPoll) {
        config.put("group.protocol", protocol);
        pollTook = 4 * SECOND;
        run(100, second -> true);

        assertThat(polledAt).first().isEqualTo(firstPoll);
    }

    private void run(long seconds, LongPredicate ranInSecond) {
        SharedClientFixture fixture = new SharedClientFixture(config);
        fixture.client.inCall = name -> {
            if (name.equals("poll") && !polledAt.contains(now / SECOND)) {
                polledAt.add(now / SECOND);
            }
        };
        ClientSettings client = fixture.shared.settings();
        Traits traits = new Traits(true, true, "a batch listener", false, null, transactionTimeout);
        Plan plan = Plan.of(
                SettingsBlock.NONE.resolve(client.interval(), new ArrayList<>()), client, traits, new ArrayList<>());
        PollClock.Gap call = new PollClock.Gap(Thread.currentThread(), 0, pollTook, false);
        WorkingCallRule rule =
                new WorkingCallRule(plan, () -> call, () -> joining, thread -> ranInSecond.test(now / SECOND));
        keepAlive = new KeepAlive(fixture.shared, rule, () -> now, Runnable::run, () -> {
            now += SECOND;
            keepAlive.check(tick -> tick, client.interval().toNanos());
        });
        for (; now < seconds * SECOND; now += SECOND) {
            keepAlive.check(tick -> tick, client.interval().toNanos());
        }
    }
}
