package io.github.kafkawatchdog.internal.workers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.internal.workers.schedule.Failures;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Test;

/** The consumer that a listener is given on a worker. */
class ApplicationConsumerTest extends MockedWorkers {

    @Test
    void aCallSeesItsOwnSeeksAndOnlyItsLastOneActs() {
        start();
        fetch(0, "aaa");
        poll(0);
        Consumer<String, String> listeners = started.get(0).applicationConsumer();

        long position = listeners.position(ORDERS);
        listeners.seekToEnd(List.of(ORDERS));
        long end = listeners.position(ORDERS);
        round();
        listeners.seek(ORDERS, position);

        assertThat(end - position).isEqualTo(99);
        assertThat(finish(0)).containsExactly(1L);
    }

    @Test
    void aCallThatAsksForTheGroupsMetadataIsRepeatedOnlyAfterAllEarlierRecords() {
        start();
        fetch(0, "aab");
        poll(0);
        poll(1);

        assertThatThrownBy(started.get(1).applicationConsumer()::groupMetadata)
                .isInstanceOf(CallAbortedException.class);
        assertThat(started.get(1).failed(Failures.Kind.ORDINARY, "wrapped", -1)).isFalse();

        assertThat(List.of(poll(1), finish(0), finish(0))).containsExactly(List.of(), List.of(1L), List.of(2L));
    }

    @Test
    void aListenerCannotChangeItsConsumersMembership() {
        start();
        fetch(0, "a");

        assertThatThrownBy(() -> started.get(0).applicationConsumer().unsubscribe())
                .isInstanceOf(UnsupportedOperationException.class);
    }
}
