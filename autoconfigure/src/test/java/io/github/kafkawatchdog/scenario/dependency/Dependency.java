package io.github.kafkawatchdog.scenario.dependency;

import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** What a listener calls. It knows a record by its number, which a retry topic or a dead letter keeps. */
final class Dependency {

    enum State {
        UP,
        REFUSES,
        /** Each call fails at the client's timeout. */
        HANGS
    }

    private static final long CLIENT_TIMEOUT_MILLIS = 1500;

    final Set<Integer> poison = ConcurrentHashMap.newKeySet();

    private final Ledger ledger;
    private final Map<Integer, Integer> callsByRecord = new ConcurrentHashMap<>();
    private final AtomicInteger calls = new AtomicInteger();
    private final AtomicInteger refused = new AtomicInteger();
    private final AtomicInteger running = new AtomicInteger();
    private final AtomicBoolean nextIsPoison = new AtomicBoolean();
    private volatile State state = State.UP;
    private volatile State nextState = State.UP;
    private volatile int changesAtCall = -1;
    private volatile CompletableFuture<Void> answers = CompletableFuture.completedFuture(null);
    private volatile long millis = 5;

    Dependency(Ledger ledger) {
        this.ledger = ledger;
    }

    void set(State now) {
        state = now;
    }

    /** Changes in the middle of the work, however slow the machine is. */
    void setAtCall(int call, State then) {
        nextState = then;
        changesAtCall = call;
    }

    void returnToPoison() {
        state = State.UP;
        nextIsPoison.set(true);
    }

    void takeMillis(long each) {
        millis = each;
    }

    /** Answers no call that would succeed until the future completes. */
    void answerAfter(CompletableFuture<Void> release) {
        answers = release;
    }

    void call(ConsumerRecord<?, String> record) {
        callWith(List.of(record));
    }

    /** One call, which takes all the records or none. */
    void callWith(List<? extends ConsumerRecord<?, String>> records) {
        if (calls.incrementAndGet() == changesAtCall) {
            state = nextState;
        }
        records.forEach(record -> callsByRecord.merge(Topic.number(record), 1, Integer::sum));
        State found = state;
        running.incrementAndGet();
        try {
            if (found != State.UP) {
                refused.incrementAndGet();
                Wait.sleep(found == State.HANGS ? CLIENT_TIMEOUT_MILLIS : 0);
                throw new IllegalStateException("The dependency is down");
            }
            records.forEach(this::rejectPoison);
            Wait.result(answers);
            Wait.sleep(millis);
            records.forEach(record -> ledger.handle(record, 0));
        } finally {
            running.decrementAndGet();
        }
    }

    private void rejectPoison(ConsumerRecord<?, String> record) {
        if (nextIsPoison.getAndSet(false)) {
            poison.add(Topic.number(record));
        }
        if (poison.contains(Topic.number(record))) {
            ledger.excuse(RecordId.of(record));
            throw new IllegalArgumentException("Poison");
        }
    }

    int callsOf(int number) {
        return callsByRecord.getOrDefault(number, 0);
    }

    /** How many calls have found it down. */
    int refused() {
        return refused.get();
    }

    int running() {
        return running.get();
    }
}
