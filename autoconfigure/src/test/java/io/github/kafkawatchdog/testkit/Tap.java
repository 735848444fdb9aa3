package io.github.kafkawatchdog.testkit;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/**
 * Sits directly on Kafka's client, beneath the watchdog, and tells the ledger what the client saw: lost partitions and
 * commits. It also stamps each record with the member that fetched it, so that work on any thread can be attributed.
 */
final class Tap implements InvocationHandler {

    private static final String MEMBER_HEADER = "test-member";

    private final Consumer<?, ?> client;
    private final String member;
    private final Ledger ledger;
    private volatile boolean polling;
    private volatile boolean closed;
    private volatile boolean drainWanted;

    Tap(Consumer<?, ?> client, String member, Ledger ledger) {
        this.client = client;
        this.member = member;
        this.ledger = ledger;
    }

    @SuppressWarnings("unchecked")
    <K, V> Consumer<K, V> consumer() {
        return (Consumer<K, V>)
                Proxy.newProxyInstance(Tap.class.getClassLoader(), new Class<?>[] {Consumer.class}, this);
    }

    boolean isClosed() {
        return closed;
    }

    /** Returns once the broker has answered every fetch that this client has sent so far. */
    void awaitFetchesInFlight() {
        drainWanted = true;
        Wait.until("the fetches in flight", () -> !drainWanted || closed);
    }

    static String memberOf(ConsumerRecord<?, ?> record) {
        Header stamp = record.headers().lastHeader(MEMBER_HEADER);
        return stamp == null ? Thread.currentThread().getName() : new String(stamp.value(), StandardCharsets.UTF_8);
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        if (name.equals("poll")) {
            return poll(method, arguments);
        }
        closed = closed || name.equals("close");
        if (name.equals("subscribe") && arguments.length == 2) {
            arguments[1] = countingLosses((ConsumerRebalanceListener) arguments[1]);
        } else if (name.startsWith("commit") && arguments != null && arguments[0] instanceof Map<?, ?> offsets) {
            Map<TopicPartition, Long> plain = new HashMap<>();
            offsets.forEach((partition, offset) ->
                    plain.put((TopicPartition) partition, ((OffsetAndMetadata) offset).offset()));
            ledger.committed(member, plain);
        }
        return call(client, method, arguments);
    }

    private Object poll(Method method, Object[] arguments) throws Throwable {
        if (drainWanted) {
            // A broker answers one connection's requests in order.
            client.endOffsets(client.assignment());
            drainWanted = false;
        }
        polling = true;
        try {
            ConsumerRecords<?, ?> records = (ConsumerRecords<?, ?>) call(client, method, arguments);
            records.forEach(record -> record.headers().add(MEMBER_HEADER, member.getBytes(StandardCharsets.UTF_8)));
            return records;
        } finally {
            polling = false;
        }
    }

    /** Only inside a poll: a client that closes in the middle of a rebalance also calls its partitions lost. */
    private Object countingLosses(ConsumerRebalanceListener listener) {
        InvocationHandler handler = (proxy, method, arguments) -> {
            if (polling && method.getName().equals("onPartitionsLost")) {
                ledger.evicted(member);
            }
            return call(listener, method, arguments);
        };
        return Proxy.newProxyInstance(
                Tap.class.getClassLoader(), new Class<?>[] {ConsumerRebalanceListener.class}, handler);
    }

    private static Object call(Object target, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
