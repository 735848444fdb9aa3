package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** One instance of the soaked application: its costs, its failures and its long calls. */
final class Member implements ConsumerAwareRebalanceListener {

    private static final long LONG_CALL_MILLIS = 6000;

    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Chaos chaos;
    private final SplittableRandom random;
    private final long typicalMillis;
    private final Tenures tenures = new Tenures();
    private final AtomicBoolean longCallDue = new AtomicBoolean();
    private final Service service;
    private volatile boolean stopping;

    /** From a long call until the listener is called again. A container that stops now may not be told the cost. */
    private volatile boolean afterLongCall;

    // All for the listener's thread only.
    private final Map<ConsumerRecord<?, ?>, Integer> lossesWhenHandled = new IdentityHashMap<>();
    private int losses;
    private List<RecordId> beingRetried = List.of();

    Member(Chaos chaos, int number) {
        Script script = chaos.script;
        this.chaos = chaos;
        this.random = new SplittableRandom(31 * script.seed() + number);
        this.typicalMillis = random.nextLong(15, 60);
        ServiceBuilder builder = chaos.scenario
                .service()
                .protocol(script.protocol())
                .consumer("group.instance.id", script.staticMembers() ? "member-" + number : null)
                .watchdog("keep-alive", script.keepAlive() ? "40s" : null)
                .bean(new DefaultErrorHandler(new FixedBackOff(20, FixedBackOff.UNLIMITED_ATTEMPTS)))
                .bean(this);
        this.service = script.style().declare(builder, this).start();
    }

    void work(ConsumerRecord<String, String> record) {
        afterLongCall = false;
        workOn(record);
    }

    private void workOn(ConsumerRecord<String, String> record) {
        if (isRetriedAfterALoss(record)) {
            chaos.retriedAfterALoss();
            return;
        }
        if (chaos.failsNow(record)) {
            throw new Failure();
        }
        if (chaos.isOver()) {
            chaos.scenario.handle(record, 0);
        } else if (longCallDue.compareAndSet(true, false)) {
            afterLongCall = true;
            chaos.scenario.handle(record, LONG_CALL_MILLIS);
        } else {
            chaos.scenario.handle(record, random.nextLong(typicalMillis / 2, typicalMillis * 3 / 2));
        }
        lossesWhenHandled.put(record, losses);
    }

    /** The container takes a batch's failed commit for a failure of the batch, and retries those very objects. */
    private boolean isRetriedAfterALoss(ConsumerRecord<String, String> record) {
        return chaos.script.style().isBatch() && lossesWhenHandled.getOrDefault(record, losses) < losses;
    }

    /** A failure that names no record makes the container retry those before it too. */
    void workOrRetryAll(List<ConsumerRecord<String, String>> batch, Iterable<ConsumerRecord<String, String>> records) {
        afterLongCall = false;
        beingRetried = List.of();
        List<RecordId> done = new ArrayList<>();
        try {
            for (ConsumerRecord<String, String> record : records) {
                workOn(record);
                done.add(RecordId.of(record));
            }
        } catch (Failure e) {
            chaos.retrying(done);
            beingRetried = batch.stream().map(RecordId::of).toList();
            throw e;
        }
    }

    void workOrNameTheFailure(List<ConsumerRecord<String, String>> records) {
        afterLongCall = false;
        for (ConsumerRecord<String, String> record : records) {
            try {
                workOn(record);
            } catch (Failure e) {
                throw new BatchListenerFailedException("One record failed", e, record);
            }
        }
    }

    void makeALongCall() {
        longCallDue.set(true);
    }

    void leave() {
        stopping = true;
        service.close();
        if (afterLongCall) {
            tenures.end(chaos.scenario.topic().partitions(), Excuse.LOST);
        }
    }

    void kill() {
        service.kill();
        tenures.end(chaos.scenario.topic().partitions(), Excuse.KILLED);
    }

    Service service() {
        return service;
    }

    Tenures tenures() {
        return tenures;
    }

    @Override
    public void onPartitionsRevokedAfterCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        beingRetried.stream()
                .filter(record -> !stopping && partitions.contains(record.partition()))
                .forEach(chaos::revokedInRetry);
        tenures.end(partitions, Excuse.NONE);
    }

    /** A client that closes in the middle of a rebalance calls its partitions lost, which excuses nothing. */
    @Override
    public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        boolean evicted = !stopping
                || afterLongCall
                || service.events(Departure.class).stream().anyMatch(it -> it.cause() != Cause.GRACEFUL);
        losses++;
        tenures.end(partitions, evicted ? Excuse.LOST : Excuse.NONE);
    }
}
