package io.github.kafkawatchdog.internal.keepalive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The clock moves a second between two polls, and the call began at zero. */
class KeepAliveTest {

    private static final long SECOND = Duration.ofSeconds(1).toNanos();
    private static final Duration INTERVAL = Duration.ofSeconds(100);

    private final List<Long> polledAt = new ArrayList<>();
    private SharedClientFixture fixture = new SharedClientFixture(Map.of("max.poll.interval.ms", 100_000));
    private Executor threads = Runnable::run;
    private Runnable rest = () -> {};
    private long now;

    @Test
    void pollsFromMostOfTheIntervalUntilOneIntervalBeforeTheLimit() {
        KeepAlive keepAlive = keepAlive(300);

        checkUntil(keepAlive, 299);

        assertThat(polledAt).isEqualTo(LongStream.rangeClosed(70, 200).boxed().toList());
        assertThat(keepAlive.hasGivenUp()).isTrue();
        assertThat(keepAlive.isActive()).isTrue();
        checkUntil(keepAlive, 300);
        assertThat(keepAlive.isActive()).isFalse();
    }

    @Test
    void aLimitJustAboveTheIntervalTakesOneEarlyPoll() {
        checkUntil(keepAlive(120), 130);

        assertThat(polledAt).containsExactly(20L);
    }

    @Test
    void aCallFoundPastTheLimitIsNotRevived() {
        now = 300 * SECOND;

        checkUntil(keepAlive(300), 310);

        assertThat(polledAt).isEmpty();
    }

    @Test
    void theContainersPollEndsIt() {
        KeepAlive keepAlive = keepAlive(300);
        checkUntil(keepAlive, 250);

        fixture.shared.endGap();

        assertThat(keepAlive.isActive()).isFalse();
        assertThat(keepAlive.hasGivenUp()).isFalse();
        assertThat(keepAlive.sinceLastPoll(now)).isEqualTo(Long.MAX_VALUE);
    }

    @ParameterizedTest
    @CsvSource({"0, 7", "20, 27", "1000, 70"})
    void aCooperativeMemberWhoseHeartbeatsPauseIsPolledWithinItsSession(long lastHeartbeat, long firstPoll) {
        fixture = new SharedClientFixture(Map.of(
                "max.poll.interval.ms", 100_000,
                "session.timeout.ms", 10_000,
                "partition.assignment.strategy", CooperativeStickyAssignor.class.getName()));
        heartbeats(second -> Math.min(lastHeartbeat, second));

        checkUntil(keepAlive(300), 100);

        assertThat(polledAt).first().isEqualTo(firstPoll);
    }

    @Test
    void aJoinThatTheLastPollBeganIsSeenThrough() {
        fixture = new SharedClientFixture(Map.of("max.poll.interval.ms", 100_000, "session.timeout.ms", 10_000));
        heartbeats(second -> polledAt.size() == 1 ? 20 : second);
        Queue<Runnable> waiting = new ArrayDeque<>();
        threads = waiting::add;
        KeepAlive keepAlive = keepAlive(120);

        for (; now < 60 * SECOND; now += SECOND) {
            keepAlive.check(tick -> tick, INTERVAL.toNanos());
            rest = () -> keepAlive.check(tick -> tick, INTERVAL.toNanos());
            Optional.ofNullable(waiting.poll()).ifPresent(Runnable::run);
        }

        assertThat(polledAt).containsExactly(20L, 25L);
    }

    private void heartbeats(LongUnaryOperator answeredBySecond) {
        MetricName name = new MetricName("heartbeat-total", "consumer-coordinator-metrics", "", Map.of());
        fixture.client.metrics.put(name, new Metric() {
            @Override
            public MetricName metricName() {
                return name;
            }

            @Override
            public Object metricValue() {
                return answeredBySecond.applyAsLong(now / SECOND);
            }
        });
    }

    @Test
    void aThreadThatCouldNotStartIsAskedForAgain() {
        KeepAlive keepAlive = keepAlive(300);
        threads = task -> {
            throw new RejectedExecutionException();
        };
        assertThatThrownBy(() -> checkUntil(keepAlive, 80)).isInstanceOf(RejectedExecutionException.class);

        threads = Runnable::run;
        checkUntil(keepAlive, 80);

        assertThat(polledAt).first().isEqualTo(70L);
    }

    private KeepAlive keepAlive(int limitSeconds) {
        fixture.client.inCall = name -> {
            if (name.equals("poll")) {
                polledAt.add(now / SECOND);
            }
        };
        return new KeepAlive(
                fixture.shared,
                Duration.ofSeconds(limitSeconds),
                INTERVAL,
                () -> now,
                task -> threads.execute(task),
                () -> {
                    now += SECOND;
                    rest.run();
                });
    }

    private void checkUntil(KeepAlive keepAlive, int seconds) {
        for (; now < seconds * SECOND; now += SECOND) {
            keepAlive.check(tick -> tick, INTERVAL.toNanos());
        }
    }
}
