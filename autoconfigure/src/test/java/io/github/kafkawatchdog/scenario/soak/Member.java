package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.scenario.soak.Trace.Call;
import io.github.kafkawatchdog.scenario.soak.Trace.Pace;
import io.github.kafkawatchdog.scenario.soak.Trace.Period;
import io.github.kafkawatchdog.scenario.soak.Trace.Work;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** One instance of the soaked application: its costs, its failures, its long calls and its slowdowns. */
final class Member {

    private static final long SHORT_SLEEP_MILLIS = 100;

    private static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** How long a call is to take in all, unless its pace is the usual one. */
    private record Order(Pace pace, long millis) {}

    private record Previous(List<ConsumerRecord<String, String>> batch, Call call) {}

    private final Chaos chaos;
    private final String name;
    private final long typicalMillis;
    private final Recorder recorder;
    private final Queue<Order> orders = new ConcurrentLinkedQueue<>();
    private final ThreadLocal<Previous> previous = new ThreadLocal<>();
    private final AtomicInteger runningCalls = new AtomicInteger();
    private final Service service;

    Member(Chaos chaos, int number, UnaryOperator<ServiceBuilder> customizer) {
        Script script = chaos.script;
        this.chaos = chaos;
        this.recorder = new Recorder(chaos::now);
        // Workers get dearer records, or they would drain the backlog between two steps.
        this.typicalMillis =
                new SplittableRandom(31 * script.seed() + number).nextLong(15, 60) * (script.hasWorkers() ? 3 : 1);
        ServiceBuilder builder = chaos.scenario
                .service()
                .protocol(script.protocol())
                .consumer("max.poll.interval.ms", Script.INTERVAL.toMillis())
                .consumer("group.instance.id", script.staticMembers() ? "member-" + number : null)
                .watchdog("keep-alive", script.keepAlive() ? "40s" : null)
                .watchdog("workers", script.hasWorkers() ? script.workers() : null)
                .watchdog("outage", script.hasOutages() ? "1h" : null)
                .decorateClient(recorder::on)
                .bean(new DefaultErrorHandler(
                        (record, failure) -> chaos.givenUp(record),
                        new FixedBackOff(20, script.hasOutages() ? 3 : FixedBackOff.UNLIMITED_ATTEMPTS)));
        this.name = builder.name();
        this.service = customizer.apply(script.style().declare(builder, this)).start();
    }

    CommitTaps commitTaps() {
        return new CommitTaps(recorder);
    }

    void onRecord(ConsumerRecord<String, String> record) {
        call(List.of(record), List.of(record));
    }

    /** @param toHandle the batch, or as much of it as the listener will get to */
    void call(List<ConsumerRecord<String, String>> batch, Iterable<ConsumerRecord<String, String>> toHandle) {
        runningCalls.incrementAndGet();
        long start = chaos.now();
        Order order = Objects.requireNonNullElse(orders.poll(), new Order(Pace.USUAL, 0));
        List<Work> work = new ArrayList<>();
        boolean failedWhole = false;
        try {
            for (ConsumerRecord<String, String> record : toHandle) {
                if (chaos.failsNow(record)) {
                    boolean named = chaos.script.style() == Style.BATCH_THAT_NAMES_ITS_FAILURE;
                    failedWhole = !named;
                    throw named ? new BatchListenerFailedException("Failed", new Failure(), record) : new Failure();
                }
                work.add(handle(record, order, work.isEmpty(), batch.size()));
            }
        } finally {
            // A long call that failed at its first record never slept, and so excuses nothing.
            record(batch, new Period(start, chaos.now()), work.isEmpty() ? Pace.USUAL : order.pace, failedWhole, work);
            runningCalls.decrementAndGet();
        }
    }

    private Work handle(ConsumerRecord<String, String> record, Order order, boolean first, int batchSize) {
        long start = chaos.now();
        if (order.pace == Pace.SLOWDOWN) {
            for (long left = order.millis / batchSize; left > 0; left -= SHORT_SLEEP_MILLIS) {
                Wait.sleep(Math.min(left, SHORT_SLEEP_MILLIS));
            }
        } else if (order.pace == Pace.LONG_CALL && first) {
            Wait.sleep(order.millis);
        } else if (!chaos.isOver()) {
            Wait.sleep(new SplittableRandom(Topic.number(record)).nextLong(typicalMillis / 2, typicalMillis * 3 / 2));
        }
        Work work = new Work(RecordId.of(record), record.key(), new Period(start, chaos.now()));
        chaos.scenario
                .ledger()
                .add(new Handling(name + "/1", work.record(), start, work.time().until()));
        return work;
    }

    /** An error handler that retries a whole batch passes the very same record objects again, on the same thread. */
    private void record(
            List<ConsumerRecord<String, String>> batch, Period time, Pace pace, boolean failedWhole, List<Work> work) {
        Previous before = previous.get();
        boolean retry = chaos.script.style().isBatch()
                && before != null
                && before.call.failedWhole()
                && before.batch.equals(batch);
        long handedOut = retry ? before.call.handedOut() : time.from();
        Call call = new Call(time, pace, handedOut, failedWhole, work);
        previous.set(new Previous(List.copyOf(batch), call));
        recorder.called(call);
    }

    void slowTheNextCall(Pace pace, long millis) {
        orders.add(new Order(pace, millis));
    }

    int slowCallsLeft() {
        return orders.size();
    }

    void leave() {
        service.close();
    }

    void kill() {
        recorder.killed();
        service.kill();
    }

    Service service() {
        return service;
    }

    /** Call it once the member has left or was killed. */
    Trace.Member trace() {
        Wait.until("the last call of " + name, () -> runningCalls.get() == 0);
        return recorder.trace(name);
    }
}
