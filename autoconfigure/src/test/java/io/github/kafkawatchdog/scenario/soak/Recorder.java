package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.scenario.soak.Trace.Call;
import io.github.kafkawatchdog.scenario.soak.Trace.Commit;
import io.github.kafkawatchdog.scenario.soak.Trace.End;
import io.github.kafkawatchdog.scenario.soak.Trace.Ownership;
import io.github.kafkawatchdog.scenario.soak.Trace.Period;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.springframework.aop.framework.ProxyFactory;

/** Writes one member's part of the {@link Trace}. It sits on Kafka's client, beneath the watchdog. */
final class Recorder {

    private final LongSupplier clock;

    // All guarded by this.
    private final List<Call> calls = new ArrayList<>();
    private final List<Ownership> ownerships = new ArrayList<>();
    private final List<Commit> commits = new ArrayList<>();
    private final List<Long> fetches = new ArrayList<>();
    private final List<Long> evictions = new ArrayList<>();
    private final Map<TopicPartition, Long> ownedSince = new HashMap<>();
    private long killedAt = Long.MAX_VALUE;
    private long polls;
    private boolean polling;

    Recorder(LongSupplier clock) {
        this.clock = clock;
    }

    @SuppressWarnings("unchecked")
    Consumer<String, String> on(Consumer<String, String> client) {
        return intercept(
                Consumer.class, client, call -> switch (call.getMethod().getName()) {
                    case "poll" -> poll(call);
                    case "subscribe" -> subscribe(call);
                    case "commitSync" -> commitSync(call);
                    case "commitAsync" -> commitAsync(call);
                    default -> call.proceed();
                });
    }

    /** The threads of a killed member run on in this JVM, but what they finish later never happened. */
    synchronized void called(Call call) {
        if (call.time().from() < killedAt) {
            List<Trace.Work> work = call.work().stream()
                    .filter(it -> it.time().until() < killedAt)
                    .toList();
            calls.add(new Call(call.time(), call.pace(), call.handedOut(), call.failedWhole(), work));
        }
    }

    synchronized void killed() {
        killedAt = end(List.copyOf(ownedSince.keySet()), End.KILLED);
    }

    /** Call it once the member has stopped. */
    synchronized Trace.Member trace(String name) {
        end(List.copyOf(ownedSince.keySet()), End.CLOSED);
        return new Trace.Member(
                name,
                List.copyOf(calls),
                List.copyOf(ownerships),
                List.copyOf(commits),
                List.copyOf(fetches),
                List.copyOf(evictions));
    }

    private Object poll(MethodInvocation call) throws Throwable {
        synchronized (this) {
            polls++;
            polling = true;
        }
        ConsumerRecords<?, ?> records = ConsumerRecords.empty();
        try {
            records = (ConsumerRecords<?, ?>) call.proceed();
            return records;
        } finally {
            synchronized (this) {
                polling = false;
                if (!records.isEmpty()) {
                    fetches.add(clock.getAsLong());
                }
            }
        }
    }

    private Object subscribe(MethodInvocation call) throws Throwable {
        Object[] arguments = call.getArguments();
        arguments[1] =
                intercept(ConsumerRebalanceListener.class, (ConsumerRebalanceListener) arguments[1], this::callBack);
        return call.proceed();
    }

    @SuppressWarnings("unchecked")
    private Object callBack(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        if (!name.startsWith("onPartitions")) {
            return call.proceed();
        }
        List<TopicPartition> partitions = List.copyOf((Collection<TopicPartition>) call.getArguments()[0]);
        if (name.equals("onPartitionsAssigned")) {
            assigned(partitions);
            return call.proceed();
        }
        try {
            return call.proceed();
        } finally {
            takenAway(partitions, name.equals("onPartitionsLost"));
        }
    }

    private synchronized void assigned(List<TopicPartition> partitions) {
        if (isAlive()) {
            partitions.forEach(partition -> ownedSince.putIfAbsent(partition, clock.getAsLong()));
        }
    }

    /** A client that closes in the middle of a rebalance also calls its partitions lost, which is no eviction. */
    private synchronized void takenAway(List<TopicPartition> partitions, boolean lost) {
        long at = end(partitions, !polling ? End.CLOSED : lost ? End.LOST : End.REVOKED);
        if (lost && polling && isAlive()) {
            evictions.add(at);
        }
    }

    private long end(List<TopicPartition> partitions, End end) {
        long now = clock.getAsLong();
        for (TopicPartition partition : partitions) {
            Long since = ownedSince.remove(partition);
            if (since != null) {
                ownerships.add(new Ownership(partition, new Period(since, now), end));
            }
        }
        return now;
    }

    private Object commitSync(MethodInvocation call) throws Throwable {
        int commit = sent(call.getArguments()[0]);
        call.proceed();
        accepted(commit);
        return null;
    }

    private Object commitAsync(MethodInvocation call) throws Throwable {
        int commit = sent(call.getArguments()[0]);
        OffsetCommitCallback theirs = (OffsetCommitCallback) call.getArguments()[1];
        call.getArguments()[1] = (OffsetCommitCallback) (offsets, failure) -> {
            if (failure == null) {
                accepted(commit);
            }
            if (theirs != null) {
                theirs.onComplete(offsets, failure);
            }
        };
        return call.proceed();
    }

    @SuppressWarnings("unchecked")
    synchronized int sent(Object committed) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        ((Map<TopicPartition, OffsetAndMetadata>) committed)
                .forEach((partition, offset) -> offsets.put(partition, offset.offset()));
        commits.add(new Commit(clock.getAsLong(), polls, offsets, false));
        return commits.size() - 1;
    }

    /** The client answers an empty commit without asking the broker, which proves nothing. */
    synchronized void accepted(int index) {
        Commit commit = commits.get(index);
        commits.set(
                index,
                new Commit(
                        commit.sent(),
                        commit.polls(),
                        commit.offsets(),
                        !commit.offsets().isEmpty()));
    }

    private boolean isAlive() {
        return killedAt == Long.MAX_VALUE;
    }

    static <T> T intercept(Class<T> type, T target, MethodInterceptor interceptor) {
        ProxyFactory proxy = new ProxyFactory(type, interceptor);
        proxy.setTarget(target);
        return type.cast(proxy.getProxy());
    }
}
