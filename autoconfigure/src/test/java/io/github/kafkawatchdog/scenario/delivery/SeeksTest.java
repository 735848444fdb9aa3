package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.ConsumerSeekAware.ConsumerSeekCallback;
import org.springframework.kafka.listener.GenericMessageListener;

/** A seek back acts at once. A seek forward acts after the rest of the poll, as in stock. Neither touches the other partition. */
@SideBySide
class SeeksTest extends Overload {

    private static final int END = RECORDS / 2;
    private static final int TRIGGER = 30;
    private static final int POLL = 100;
    private static final int FIRST_AFTER_TIMESTAMP = 20;

    /** A way to seek, and where it lands, given the position that it starts from. */
    enum Seek {
        BACK(at -> 10, it -> it.callback.seek(it.topic(), it.index(), 10)),
        FORWARD(at -> 110, it -> it.callback.seek(it.topic(), it.index(), 110)),
        BEGINNING(at -> 0, it -> it.callback.seekToBeginning(it.topic(), it.index())),
        TO_END(at -> END, it -> it.callback.seekToEnd(it.topic(), it.index())),
        FROM_END(at -> END - 5, it -> it.callback.seekRelative(it.topic(), it.index(), -5, false)),
        FROM_POSITION(at -> at - 7, it -> it.callback.seekRelative(it.topic(), it.index(), -7, true)),
        COMPUTED(at -> at + 9, it -> it.callback.seek(it.topic(), it.index(), position -> position + 9)),
        TIMESTAMP(at -> FIRST_AFTER_TIMESTAMP, it -> it.callback.seekToTimestamp(it.topic(), it.index(), it.timestamp)),
        CONSUMER_BACK(at -> 10, it -> it.consumer.seek(it.partition, 10)),
        CONSUMER_FORWARD(at -> 110, it -> it.consumer.seek(it.partition, new OffsetAndMetadata(110))),
        CONSUMER_BEGINNING(at -> 0, it -> it.consumer.seekToBeginning(List.of(it.partition))),
        CONSUMER_END(at -> END, it -> it.consumer.seekToEnd(List.of(it.partition)));

        final IntUnaryOperator target;
        final java.util.function.Consumer<Seeker> action;

        Seek(IntUnaryOperator target, java.util.function.Consumer<Seeker> action) {
            this.target = target;
            this.action = action;
        }
    }

    @ParameterizedTest
    @EnumSource
    void fromARecordListener(Seek seek) {
        assertOneJump(seek, new RecordSeeker());
    }

    @ParameterizedTest
    @EnumSource(names = {"FORWARD", "FROM_POSITION", "CONSUMER_BACK", "CONSUMER_END"})
    void fromABatchListener(Seek seek) {
        assertOneJump(seek, new BatchSeeker());
    }

    private <L extends Seeker & GenericMessageListener<?>> void assertOneJump(Seek seek, L listener) {
        Seeker seeker = listener;
        topic.send(2 * FIRST_AFTER_TIMESTAMP);
        Wait.sleep(2);
        seeker.timestamp = System.currentTimeMillis();
        seeker.seek = seek;
        topic.send(RECORDS - 2 * FIRST_AFTER_TIMESTAMP);
        Service service = service()
                .consumer("max.poll.records", POLL)
                .listener(listener)
                .containerProperties(properties -> {
                    properties.setPollTimeout(1000);
                    properties.setIdleEventInterval(100L);
                })
                .start();
        Wait.until(
                "the container to run dry",
                () -> service.events(ListenerContainerIdleEvent.class).stream()
                        .anyMatch(idle -> ledger.handled() > END && idle.getTimestamp() > seeker.lastCall));

        List<Integer> sought = offsets(seeker.partition);
        int position = (int) IntStream.range(0, sought.size())
                .takeWhile(index -> sought.get(index) == index)
                .count();
        int forwardTarget = seek.target.applyAsInt(TRIGGER + 1);
        if (forwardTarget > TRIGGER + 1) {
            assertThat(position).as("the rest of the poll").isGreaterThanOrEqualTo(POLL);
            assertThat(sought.subList(POLL, sought.size())).isEqualTo(from(Math.max(POLL, forwardTarget)));
        } else {
            assertThat(position).as("where the seek took effect").isBetween(TRIGGER + 1, POLL);
            assertThat(sought.subList(position, sought.size())).isEqualTo(from(seek.target.applyAsInt(position)));
        }

        assertThat(offsets(topic.partition(1 - seeker.index()))).isEqualTo(from(0));
        assertThat(ledger.evictions()).isZero();
    }

    private static List<Integer> from(int offset) {
        return IntStream.range(offset, END).boxed().toList();
    }

    private List<Integer> offsets(TopicPartition partition) {
        return ledger.handlings().stream()
                .map(Handling::record)
                .filter(record -> record.partition().equals(partition))
                .map(record -> (int) record.offset())
                .toList();
    }

    /** Seeks once, in whichever partition reaches the trigger first. */
    abstract class Seeker implements ConsumerSeekAware {

        Seek seek;
        long timestamp;
        ConsumerSeekCallback callback;
        Consumer<?, ?> consumer;
        volatile TopicPartition partition;
        volatile long lastCall;

        @Override
        public void registerSeekCallback(ConsumerSeekCallback registered) {
            callback = registered;
        }

        void receive(ConsumerRecord<String, String> record, Consumer<?, ?> caller) {
            lastCall = System.currentTimeMillis();
            work(record);
            if (partition == null && record.offset() == TRIGGER) {
                consumer = caller;
                partition = RecordId.of(record).partition();
                seek.action.accept(this);
            }
        }

        String topic() {
            return partition.topic();
        }

        int index() {
            return partition.partition();
        }
    }

    class RecordSeeker extends Seeker implements ConsumerAwareMessageListener<String, String> {

        @Override
        public void onMessage(ConsumerRecord<String, String> record, Consumer<?, ?> caller) {
            receive(record, caller);
        }
    }

    class BatchSeeker extends Seeker implements BatchConsumerAwareMessageListener<String, String> {

        @Override
        public void onMessage(List<ConsumerRecord<String, String>> records, Consumer<?, ?> caller) {
            records.forEach(record -> receive(record, caller));
        }
    }
}
