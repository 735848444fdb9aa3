package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** Keeps the clock, the join tracker and monitoring informed of one consumer's calls, under either engine. */
final class Reporting {

    private final Consumer<?, ?> raw;
    private final ConsumerContext context;
    private final ConsumerObserver observer;
    private final ClientQueries queries;

    Reporting(Consumer<?, ?> raw, ConsumerContext context, ClientQueries queries) {
        this.raw = raw;
        this.context = context;
        this.observer = context.observer();
        this.queries = queries;
    }

    /** Takes a poll in two steps: what ends the last batch, and what returns the next. */
    <K, V> ConsumerRecords<K, V> poll(
            long now, Duration timeout, Runnable endBatch, Supplier<ConsumerRecords<K, V>> nextBatch) {
        observer.pollBegins(now);
        context.clock().pollBegins(now, timeout);
        ConsumerRecords<K, V> records = null;
        try {
            endBatch.run();
            observer.aboutToPoll(queries);
            records = nextBatch.get();
            return records;
        } catch (RuntimeException e) {
            observer.pollFailed(e);
            throw e;
        } finally {
            long end = context.ticker().nanos();
            context.clock().pollEnds(end);
            observer.pollEnded(end, records instanceof DeliveredRecords batch ? batch : null);
        }
    }

    /** Takes note of a call that has succeeded. */
    @SuppressWarnings("unchecked")
    void called(String name, Object[] args) {
        switch (name) {
            case "pause" -> observer.paused((Collection<TopicPartition>) args[0]);
            case "resume" -> observer.resumed((Collection<TopicPartition>) args[0]);
            case "assignment" -> context.clock().workMayHaveEnded();
            case "enforceRebalance" -> observer.rebalanceRequested();
            default -> {}
        }
    }

    /** The client has called back. */
    void partitionsChanged(Change change, Collection<TopicPartition> partitions) {
        FaultGuard.run(() -> {
            ConsumerGroupMetadata member = change != Change.LOST ? raw.groupMetadata() : null;
            observer.partitionsChanged(change, partitions, member);
            switch (change) {
                case ASSIGNED -> context.joins().assigned(member);
                case REVOKED -> context.joins().revoked(member);
                case LOST -> context.joins().left();
            }
        });
    }

    /** Runs what tells the application of a change, with a copy of the partitions: its listener may change its own. */
    void callBack(
            Change change,
            Collection<TopicPartition> partitions,
            java.util.function.Consumer<List<TopicPartition>> callback) {
        List<TopicPartition> changed = List.copyOf(partitions);
        context.clock().callbackBegins();
        observer.callbackBegins(change, changed, queries);
        try {
            callback.accept(changed);
        } finally {
            // In this order, since monitoring reads how long the callback took.
            observer.callbackEnded(change, changed);
            context.clock().callbackEnded();
        }
    }

    /** Takes an unsubscribe or a close in two steps: the last commits, and the call on the client. */
    void leave(boolean closing, Runnable lastCommits, Runnable call) {
        observer.aboutToLeave();
        try {
            lastCommits.run();
        } finally {
            observer.leaving();
            try {
                call.run();
            } finally {
                context.joins().left();
                observer.left(closing);
            }
        }
    }
}
