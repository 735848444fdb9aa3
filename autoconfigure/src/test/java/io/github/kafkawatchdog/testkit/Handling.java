package io.github.kafkawatchdog.testkit;

/**
 * One finished piece of work on a record.
 *
 * @param member the consumer that received the record, as {@code service/n}
 * @param start {@link System#nanoTime()} before the work
 * @param end {@link System#nanoTime()} after it
 */
public record Handling(String member, RecordId record, long start, long end) {

    public boolean isBy(String service) {
        return member.startsWith(service + "/");
    }
}
