package io.github.kafkawatchdog.testkit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** What the members of one group really did, kept without the watchdog's help. */
public final class Ledger {

    private final List<Topic> topics = new CopyOnWriteArrayList<>();
    private final List<Handling> handlings = new ArrayList<>();
    private final Set<RecordId> settled = new HashSet<>();

    /** The offsets that no commit may pass yet. Kept up to date, since a scenario may commit thousands of times. */
    private final Map<TopicPartition, NavigableSet<Long>> unsettled = new HashMap<>();

    private final Map<Topic, Integer> sendsSeen = new HashMap<>();
    private final Set<RecordId> committedAhead = new HashSet<>();
    private final List<String> evictions = new ArrayList<>();
    private final Set<String> killed = new HashSet<>();

    /** Works on a record for so long, then notes it as handled. Any thread may call this. */
    public void handle(ConsumerRecord<?, ?> record, long millis) {
        long start = System.nanoTime();
        Wait.sleep(millis);
        add(new Handling(Tap.memberOf(record), RecordId.of(record), start, System.nanoTime()));
    }

    /** Notes work that was done elsewhere, such as in a child JVM. */
    public synchronized void add(Handling handling) {
        if (isAlive(handling.member())) {
            handlings.add(handling);
            settle(handling.record());
        }
    }

    /** Notes that a record is rightly passed over: filtered, dead-lettered or sought past. */
    public synchronized void excuse(RecordId record) {
        settle(record);
    }

    /** Every handling so far, in the order in which they ended. */
    public synchronized List<Handling> handlings() {
        return List.copyOf(handlings);
    }

    public synchronized int handled() {
        return handlings.size();
    }

    /** How often a client has told a member, in a poll, that its partitions are lost. */
    public synchronized int evictions() {
        return evictions.size();
    }

    public synchronized Findings findings() {
        return Checker.check(due(), settled, handlings, committedAhead, evictions);
    }

    void expect(Topic topic) {
        topics.add(topic);
    }

    synchronized void evicted(String member) {
        if (isAlive(member)) {
            evictions.add(member);
        }
    }

    /** A dead process does no more work, whatever its threads in this JVM still get up to. */
    synchronized void killed(String service) {
        killed.add(service);
    }

    synchronized void committed(String member, Map<TopicPartition, Long> offsets) {
        if (isAlive(member)) {
            topics.forEach(this::noteNewSends);
            offsets.forEach((partition, committed) -> unsettled(partition)
                    .headSet(committed)
                    .forEach(offset -> committedAhead.add(new RecordId(partition, offset))));
        }
    }

    boolean isCoveredBy(Map<TopicPartition, Long> offsets) {
        return due().stream().allMatch(record -> covers(offsets, record));
    }

    private void settle(RecordId record) {
        settled.add(record);
        unsettled(record.partition()).remove(record.offset());
    }

    private void noteNewSends(Topic topic) {
        List<RecordId> sent = topic.sentAfter(sendsSeen.getOrDefault(topic, 0));
        sendsSeen.merge(topic, sent.size(), Integer::sum);
        sent.stream()
                .filter(record -> !settled.contains(record))
                .forEach(record -> unsettled(record.partition()).add(record.offset()));
    }

    private NavigableSet<Long> unsettled(TopicPartition partition) {
        return unsettled.computeIfAbsent(partition, key -> new TreeSet<>());
    }

    private boolean isAlive(String member) {
        return killed.stream().noneMatch(service -> member.startsWith(service + "/"));
    }

    private static boolean covers(Map<TopicPartition, Long> offsets, RecordId record) {
        return record.offset() < offsets.getOrDefault(record.partition(), 0L);
    }

    private List<RecordId> due() {
        return topics.stream().flatMap(topic -> topic.sent().stream()).toList();
    }
}
