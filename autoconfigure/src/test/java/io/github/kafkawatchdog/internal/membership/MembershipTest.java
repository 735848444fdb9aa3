package io.github.kafkawatchdog.internal.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Phase;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.Gauge;
import org.apache.kafka.common.metrics.Metrics;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The two clocks at their real sizes: a 5 minute interval and a 45 s session. */
class MembershipTest {

    private static final long SECOND = 1_000_000_000;
    private static final long INTERVAL = 300 * SECOND;
    private static final List<TopicPartition> OWNED = List.of(new TopicPartition("orders", 0));

    @AutoClose
    final Metrics metrics = new Metrics();

    private final Queue<WatchdogEvent> events = new ArrayDeque<>();
    private Membership membership;
    private long now;
    private long heartbeats;
    private long uncommitted = 7;
    private Long hungSince;
    private Phase phase = Phase.LISTENER;

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aSilenceThatTheMemberSurvivedIsNotBlamedForALaterPollTimeout(String protocol) {
        join(protocol);
        hungSince = now;
        silent(50);
        beating(250, 5);
        silent(1);

        assertThat(departure().cause()).isEqualTo(Cause.POLL_TIMEOUT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aSessionThatExpiredFirstIsBlamedThoughTheCallWentOnPastTheInterval(String protocol) {
        join(protocol);
        hungSince = now;
        now += 60 * SECOND;
        heartbeats++;
        silent(400);
        membership.lost(OWNED, now);

        assertThat(departure().cause()).isEqualTo(Cause.SESSION_TIMEOUT);
        assertThat(departure().evidence()).contains("stood still for 60.1s");
    }

    @ParameterizedTest
    @CsvSource({"LISTENER, POLL_TIMEOUT", "COMMIT, SESSION_TIMEOUT"})
    void whenTheNetworkFailsLateInAGapThePhaseDecides(Phase stuckIn, Cause cause) {
        join("classic");
        phase = stuckIn;
        hungSince = now;
        beating(270, 3);
        silent(100);
        membership.lost(OWNED, now);

        assertThat(departure().cause()).isEqualTo(cause);
    }

    @Test
    void theSilenceAfterAPollTimeoutIsNotTheCoordinators() {
        join("consumer");
        hungSince = now;
        beating(300, 5);
        silent(200);
        hungSince = null;
        silent(5);
        assertThat(membership.unreachable(0.6, now)).isNull();

        silent(6);
        assertThat(membership.unreachable(0.6, now)).isNotNull();
    }

    @Test
    void theBrokersPaceIsNeverTakenForSilence() {
        join("consumer");
        beating(5, 1);
        silent(6);
        assertThat(membership.unreachable(0.6, now)).isNull();

        beating(100, 20);
        silent(20);
        assertThat(membership.unreachable(0.6, now)).isNull();
    }

    @ParameterizedTest
    @CsvSource({"0, POLL_TIMEOUT", "20, UNKNOWN"})
    void aNearMissExplainsOnlyALossThatFollowsIt(int secondsInTheGroup, Cause cause) {
        join("consumer");
        membership.overran(INTERVAL - SECOND, INTERVAL - SECOND, INTERVAL, PollLimit.INTERVAL, phase, now);
        beating(secondsInTheGroup, 5);
        membership.lost(OWNED, now);
        membership.pollEnded(now);

        assertThat(departure().cause()).isEqualTo(cause);
    }

    @Test
    void aFailedCommitAloneIsNoDeparture() {
        join("classic");
        membership.failed(new CommitFailedException(), now);

        assertThat(events).noneMatch(Departure.class::isInstance);
    }

    @Test
    void aLossThatNeitherClockExplainsIsUnknownWithWhatWasUncommittedThen() {
        join("classic");
        membership.lost(OWNED, now);
        uncommitted = 0;
        membership.pollEnded(now);

        assertThat(departure().cause()).isEqualTo(Cause.UNKNOWN);
        assertThat(departure().uncommitted()).isEqualTo(7);
        assertThat(departure().partitions()).isEqualTo(OWNED);
    }

    @ParameterizedTest
    @CsvSource({"1, POLL_TIMEOUT", "-1, GRACEFUL"})
    void aCloseJustAfterThePollTimerRanOutIsAPollTimeout(int millisPast, Cause cause) {
        join("classic");
        beating(300, 3);
        long gap = INTERVAL + millisPast * SECOND / 1000;
        membership.overran(gap, gap, INTERVAL, PollLimit.INTERVAL, phase, now);

        membership.leaving();
        Optional.ofNullable(membership.left(0L, now)).ifPresent(events::add);

        assertThat(departure().cause()).isEqualTo(cause);
    }

    private void join(String protocol) {
        Membership.Witness witness = new Membership.Witness() {
            @Override
            public Long uncommitted() {
                return uncommitted;
            }

            @Override
            public String advice(Cause cause, Phase stuckIn) {
                return "";
            }
        };
        membership = new Membership(
                new ConsumerId("orders", "shop", "client"),
                ClientSettings.from(Map.of("group.id", "shop", "group.protocol", protocol)),
                new ClientMetrics(metrics.metrics()),
                witness,
                events,
                now);
        // Late, as a client's background thread may be.
        metrics.addMetric(metrics.metricName("heartbeat-total", "consumer-coordinator-metrics"), (Gauge<Long>)
                (config, time) -> heartbeats);
        membership.subscribed(now);
        membership.assigned(OWNED, null, now);
        beating(30, 5);
    }

    private void beating(int seconds, int pace) {
        for (int beat = 0; beat < seconds / pace; beat++) {
            silent(pace);
            heartbeats++;
        }
        tick();
    }

    private void silent(int seconds) {
        for (int tick = 0; tick < seconds * 10; tick++) {
            tick();
        }
    }

    private void tick() {
        now += SECOND / 10;
        membership.tick(now);
        if (hungSince != null && now - hungSince >= INTERVAL) {
            membership.overran(now - hungSince, now - hungSince, INTERVAL, PollLimit.INTERVAL, phase, now);
            membership.stillOverrunning(now);
        }
    }

    private Departure departure() {
        List<WatchdogEvent> departures =
                events.stream().filter(Departure.class::isInstance).toList();
        assertThat(departures).hasSize(1);
        return (Departure) departures.get(0);
    }
}
