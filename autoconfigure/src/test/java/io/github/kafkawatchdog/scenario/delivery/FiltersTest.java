package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;

/** Spring commits what a filter or an interceptor skips, so neither may be shown a record that is then held. */
@SideBySide
class FiltersTest extends Overload {

    private static final int SENT = 320;

    private final List<Integer> seen = new CopyOnWriteArrayList<>();

    @BeforeEach
    void send() {
        topic.send(SENT);
    }

    @ParameterizedTest
    @EnumSource
    void aFilter(Kind kind) {
        assertEveryFifthSkipped(kind.listen(service().bean(new EveryFifth()), this::work));
    }

    @ParameterizedTest(name = "before the transaction: {0}")
    @ValueSource(booleans = {true, false})
    void aRecordInterceptor(boolean early) {
        assertEveryFifthSkipped(service().onRecord(this::work).container(container -> {
            container.setInterceptBeforeTx(early);
            container.setRecordInterceptor((record, consumer) -> skips(record) ? null : record);
        }));
    }

    @Test
    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    void aBatchInterceptorThatRebuildsTheBatch() {
        BatchInterceptor<String, String> interceptor = (records, consumer) -> {
            Map<TopicPartition, List<ConsumerRecord<String, String>>> kept = new LinkedHashMap<>();
            for (TopicPartition partition : records.partitions()) {
                kept.put(
                        partition,
                        records.records(partition).stream()
                                .filter(record -> !skips(record))
                                .toList());
            }
            kept.values().removeIf(List::isEmpty);
            return new ConsumerRecords<>(kept);
        };

        assertEveryFifthSkipped(Kind.BATCH
                .listen(service(), this::work)
                .container(container -> container.setBatchInterceptor(interceptor)));
    }

    private void assertEveryFifthSkipped(ServiceBuilder service) {
        assertProtected(service.start());
        assertThat(seen).hasSize(SENT).doesNotHaveDuplicates();
        assertThat(ledger.handled()).isEqualTo(SENT * 4 / 5);
    }

    private boolean skips(ConsumerRecord<?, ?> record) {
        seen.add(Integer.valueOf((String) record.value()));
        boolean skip = record.offset() % 5 == 0;
        if (skip) {
            excuse(record);
        }
        return skip;
    }

    class EveryFifth implements RecordFilterStrategy<Object, Object> {

        @Override
        public boolean filter(ConsumerRecord<Object, Object> record) {
            return skips(record);
        }
    }
}
