package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Times the answers to the client's heartbeats, from a counter that is read at every tick. Guarded by the
 * {@link Membership} that owns it.
 */
final class Heartbeats {

    /** The broker's default under {@code group.protocol=consumer}, assumed until the real pace has been seen. */
    private static final long BROKER_PACE = Duration.ofSeconds(5).toNanos();

    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    /** How much later than the broker the watchdog may see a heartbeat. */
    private static final long BLUR = Duration.ofMillis(300).toNanos();

    /**
     * A time without an answer.
     *
     * @param expiry when the session ran out
     * @param standstill the longest part of it in which not even the watchdog ran
     */
    record Silence(long from, long to, long expiry, long standstill) {

        long length() {
            return to - from;
        }
    }

    private final ClientMetrics metrics;
    private final ClientSettings client;
    private final boolean brokerSetsPace;
    private final long[] paces = {BROKER_PACE, BROKER_PACE, BROKER_PACE, BROKER_PACE, BROKER_PACE};
    private int nextPace;
    private long answered;
    private long answeredAt;
    private long closesAtAnswer;
    private long readAt;
    private long standstill;
    private long expectedFrom;
    private @Nullable Silence unexplained;

    Heartbeats(ClientMetrics metrics, ClientSettings client, long now) {
        this.metrics = metrics;
        this.client = client;
        this.brokerSetsPace = client.protocol() == ClientSettings.Protocol.CONSUMER;
        this.answeredAt = now;
        this.readAt = now;
        this.expectedFrom = now;
    }

    void read(long now) {
        if (now - readAt <= 0) {
            return;
        }
        if (now - readAt >= SECOND) {
            standstill = Math.max(standstill, now - readAt);
            excuse(now);
        }
        readAt = now;
        long count = metrics.heartbeatsAnswered();
        if (count == answered && metrics.hasHeartbeats()) {
            return;
        }
        // An expelled member stops its heartbeats until it rejoins, so three more answers mean that it is still in.
        boolean survived = unexplained != null && now - unexplained.to >= 3 * pace();
        unexplained = survived ? ongoing(now) : longSilence(now);
        paces[nextPace] = now - answeredAt;
        nextPace = (nextPace + 1) % paces.length;
        heard(count, now);
    }

    /** Counts a completed join as an answered heartbeat, and forgets any earlier silence. */
    void joined(long now) {
        heard(metrics.heartbeatsAnswered(), now);
        unexplained = null;
    }

    private void heard(long count, long now) {
        answered = count;
        answeredAt = now;
        expectedFrom = now;
        standstill = 0;
        closesAtAnswer = metrics.connectionsClosed();
    }

    /** The client has had no chance to send a heartbeat, so the silence so far is not the coordinator's. */
    void excuse(long now) {
        expectedFrom = now;
    }

    long silence(long now) {
        return Math.max(0, now - answeredAt);
    }

    /** Returns the first silence as long as a session that the member is not known to have survived. */
    @Nullable
    Silence longSilence(long now) {
        return unexplained != null ? unexplained : ongoing(now);
    }

    private @Nullable Silence ongoing(long now) {
        long expiry = answeredAt + session() - BLUR;
        return now - expiry >= 0 ? new Silence(answeredAt, now, expiry, standstill) : null;
    }

    /** Whether heartbeats were still being answered at that time. */
    boolean flowedUntil(long time) {
        return isOrdinary(time - answeredAt);
    }

    /** Whether a member in good standing can go so long without an answer. */
    boolean isOrdinary(long silence) {
        return silence < Math.min(session(), 2 * pace() + SECOND);
    }

    /** Whether the coordinator has been silent for this share of a session, through no fault of the client's. */
    boolean isUnanswered(double share, long now) {
        // A rebalance can make the broker's pace look quick, and an alarm must not rest on that.
        long pace = brokerSetsPace ? Math.max(pace(), BROKER_PACE) : pace();
        long patience = Math.max((long) (share * (double) session()), 2 * pace + BLUR);
        if (now - expectedFrom < patience || now - readAt >= SECOND) {
            return false;
        }
        // A classic member sends no heartbeat while its join is in flight.
        boolean sentSince = answered > 0 && metrics.sinceHeartbeatSent().toNanos() + pace / 2 + SECOND < silence(now);
        return brokerSetsPace || sentSince || metrics.connectionsClosed() - closesAtAnswer >= 2;
    }

    /** The session timeout. Where the broker sets it and does not tell, three missed heartbeats stand in for it. */
    long session() {
        return brokerSetsPace ? 3 * pace() : client.session().toNanos();
    }

    long pace() {
        if (!brokerSetsPace) {
            return client.heartbeat().toNanos();
        }
        // The second longest of five: a rebalance brings a few quick heartbeats, and a hiccup one slow one.
        long[] sorted = paces.clone();
        Arrays.sort(sorted);
        return Math.max(SECOND, sorted[sorted.length - 2]);
    }
}
