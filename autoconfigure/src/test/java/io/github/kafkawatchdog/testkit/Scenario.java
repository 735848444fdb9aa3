package io.github.kafkawatchdog.testkit;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionTimeoutException;

/**
 * One test's topic, group, services and ledger.
 *
 * <pre>{@code
 * @AutoClose
 * final Scenario scenario = new Scenario();
 *
 * scenario.topic().send(300);
 * scenario.service().onRecord(record -> scenario.handle(record, 20)).start();
 * scenario.finish().assertClean();
 * }</pre>
 */
public final class Scenario implements AutoCloseable {

    private final Broker broker;
    private final Topic topic;
    private final Ledger ledger = new Ledger();
    private final List<Service> services = new CopyOnWriteArrayList<>();
    private final AtomicInteger serviceCount = new AtomicInteger();
    private final ScheduledExecutorService auditor = Executors.newSingleThreadScheduledExecutor();
    private volatile Map<TopicPartition, Long> audited = Map.of();

    /** Two partitions on the shared broker. */
    public Scenario() {
        this(2);
    }

    public Scenario(int partitions) {
        this(Broker.shared(), partitions);
    }

    public Scenario(Broker broker, int partitions) {
        this.broker = broker;
        this.topic = broker.newTopic("orders", partitions);
        ledger.expect(topic);
        auditor.execute(this::auditRepeatedly);
    }

    public Broker broker() {
        return broker;
    }

    public Topic topic() {
        return topic;
    }

    /** A further topic that the group must drain. Its name starts with that of the first. */
    public Topic addTopic(String suffix, int partitions) {
        Topic added = broker.createTopic(topic.name() + suffix, partitions);
        ledger.expect(added);
        return added;
    }

    public String group() {
        return topic.name() + "-group";
    }

    public Ledger ledger() {
        return ledger;
    }

    /** Describes one more instance of the application; it is closed with the scenario. */
    public ServiceBuilder service() {
        String name = topic.name() + "-s" + serviceCount.incrementAndGet();
        return new ServiceBuilder(name, broker.address(), topic.name(), group(), ledger, services::add);
    }

    /** Works on a record for so long, then notes it in the ledger. */
    public void handle(ConsumerRecord<?, ?> record, long millis) {
        ledger.handle(record, millis);
    }

    public void handleAll(Iterable<? extends ConsumerRecord<?, ?>> records, long millisEach) {
        records.forEach(record -> handle(record, millisEach));
    }

    public Map<TopicPartition, Long> committed() {
        return broker.committed(group());
    }

    /** How many members the broker counts in the group. */
    public int members() {
        return Wait.result(
                        broker.admin().describeConsumerGroups(List.of(group())).all())
                .get(group())
                .members()
                .size();
    }

    public void awaitHandled(int count) {
        Wait.until(count + " records handled", () -> ledger.handled() >= count);
    }

    /** Waits until the group's commits cover all that was sent, and judges its work. Services keep running. */
    public Findings finish() {
        try {
            Wait.until("every record committed", () -> ledger.isCoveredBy(audited));
        } catch (ConditionTimeoutException e) {
            throw new AssertionError(
                    "%s committed only %s after %d handlings: %s"
                            .formatted(group(), audited, ledger.handled(), ledger.findings()),
                    e);
        }
        return ledger.findings();
    }

    @Override
    public void close() {
        auditor.shutdownNow();
        services.forEach(Service::close);
    }

    /** Asks the broker, which also knows of the commits that no tap sees: automatic and transactional ones. */
    private void auditRepeatedly() {
        try {
            Map<TopicPartition, Long> offsets = committed();
            ledger.committed("broker", offsets);
            audited = offsets;
        } finally {
            // Also after a failure: the broker may be restarting.
            auditor.schedule(this::auditRepeatedly, 200, TimeUnit.MILLISECONDS);
        }
    }
}
