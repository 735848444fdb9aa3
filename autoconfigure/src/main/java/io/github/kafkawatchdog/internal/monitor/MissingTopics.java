package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientQueries;
import java.time.Duration;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds out whether a commit hung because its topic was deleted. The client retries such a commit until it times out,
 * and names no cause. The polling thread writes; any thread may read.
 */
final class MissingTopics {

    private static final int ATTEMPTS = 3;

    private Set<String> suspects = Set.of();
    private int attemptsLeft;
    private volatile Set<String> missing = Set.of();

    void commitHung(Set<String> topics) {
        suspects = topics;
        attemptsLeft = ATTEMPTS;
    }

    /** Returns the topics that are newly found missing. */
    Set<String> check(ClientQueries client, Duration timeout) {
        if (attemptsLeft == 0) {
            return Set.of();
        }
        Set<String> existing = client.topics(timeout);
        attemptsLeft = existing != null ? 0 : attemptsLeft - 1;
        if (existing == null) {
            return Set.of();
        }
        Set<String> found = new TreeSet<>(suspects);
        found.removeAll(existing);
        Set<String> news = new TreeSet<>(found);
        news.removeAll(missing);
        missing = found;
        return news;
    }

    /** Records are arriving, so whatever is slow from now on has another cause. */
    void fetched() {
        if (!missing.isEmpty()) {
            missing = Set.of();
        }
    }

    Set<String> missing() {
        return missing;
    }
}
