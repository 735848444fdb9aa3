package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Times the answers to the client's heartbeats. Guarded by the {@link Membership} that owns it. */
final class Heartbeats {

    /** The broker's default under {@code group.protocol=consumer}, assumed until the real pace has been seen. */
    private static final long BROKER_PACE = Duration.ofSeconds(5).toNanos();

    private static final long QUICKEST_PACE = Duration.ofSeconds(1).toNanos();

    /** A time without an answer. */
    record Silence(long from, long to) {
        long length() {
            return to - from;
        }
    }

    private final ClientMetrics metrics;
    private final ClientSettings client;
    private final long[] paces = {BROKER_PACE, BROKER_PACE, BROKER_PACE, BROKER_PACE, BROKER_PACE};
    private int nextPace;
    private long answered;
    private long answeredAt;
    private long closesAtAnswer;
    private @Nullable Silence lastLongSilence;

    Heartbeats(ClientMetrics metrics, ClientSettings client, long now) {
        this.metrics = metrics;
        this.client = client;
        this.answeredAt = now;
    }

    void read(long now) {
        long count = metrics.heartbeatsAnswered();
        if (count == answered && metrics.hasHeartbeats()) {
            return;
        }
        long pace = now - answeredAt;
        if (pace >= session()) {
            lastLongSilence = new Silence(answeredAt, now);
        } else {
            paces[nextPace] = pace;
            nextPace = (nextPace + 1) % paces.length;
        }
        heard(count, now);
    }

    /** A finished join is as good as a heartbeat, and closes the case on all before it. */
    void joined(long now) {
        heard(metrics.heartbeatsAnswered(), now);
        lastLongSilence = null;
    }

    private void heard(long count, long now) {
        answered = count;
        answeredAt = now;
        closesAtAnswer = metrics.connectionsClosed();
    }

    long silence(long now) {
        return now - answeredAt;
    }

    /** Returns a silence as long as a session that is going on, or ended just before the member learned it was out. */
    @Nullable
    Silence longSilence(long now) {
        if (silence(now) >= session()) {
            return new Silence(answeredAt, now);
        }
        Silence last = lastLongSilence;
        return last != null && now - last.to < client.interval().toNanos() + session() ? last : null;
    }

    /** Whether heartbeats were still being answered at that time. */
    boolean flowedUntil(long time) {
        return time - answeredAt < Math.min(session(), 2 * pace() + QUICKEST_PACE);
    }

    /** Tells an unreachable coordinator from a join in flight, during which no heartbeat is sent. */
    boolean isUnanswered(long now) {
        boolean sentSince =
                answered > 0 && metrics.sinceHeartbeatSent().toNanos() + pace() / 2 + QUICKEST_PACE < silence(now);
        boolean neverPauses = client.protocol() == ClientSettings.Protocol.CONSUMER;
        return neverPauses || sentSince || metrics.connectionsClosed() - closesAtAnswer >= 2;
    }

    /** The session timeout. Where the broker sets it and does not tell, three missed heartbeats stand in for it. */
    long session() {
        return client.protocol() == ClientSettings.Protocol.CONSUMER
                ? 3 * pace()
                : client.session().toNanos();
    }

    long pace() {
        if (client.protocol() != ClientSettings.Protocol.CONSUMER) {
            return client.heartbeat().toNanos();
        }
        // The second longest of five: a rebalance brings a few quick heartbeats, and a hiccup one slow one.
        long[] sorted = paces.clone();
        Arrays.sort(sorted);
        return Math.max(QUICKEST_PACE, sorted[sorted.length - 2]);
    }
}
