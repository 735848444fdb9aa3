package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.testkit.ServiceBuilder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.core.ProducerFactory;

/** Tells a {@link Recorder} of the commits that are no call on the consumer. */
public final class CommitTaps {

    private static final String MEMBER = "soak.member";

    /** The client makes its interceptors itself. Each takes its member's recorder out of here. */
    private static final Map<String, Recorder> waiting = new ConcurrentHashMap<>();

    private final Recorder recorder;

    CommitTaps(Recorder recorder) {
        this.recorder = recorder;
    }

    BeanPostProcessor onTransactions() {
        return new BeanPostProcessor() {
            @Override
            @SuppressWarnings("unchecked")
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (bean instanceof ProducerFactory<?, ?>) {
                    ((ProducerFactory<String, String>) bean).addPostProcessor(CommitTaps.this::on);
                }
                return bean;
            }
        };
    }

    @SuppressWarnings("unchecked")
    private Producer<String, String> on(Producer<String, String> producer) {
        AtomicInteger open = new AtomicInteger(-1);
        return Recorder.intercept(Producer.class, producer, call -> {
            String name = call.getMethod().getName();
            if (name.equals("beginTransaction")) {
                open.set(-1);
            } else if (name.equals("sendOffsetsToTransaction")) {
                open.set(recorder.sent(call.getArguments()[0]));
            }
            Object result = call.proceed();
            if (name.equals("commitTransaction") && open.get() >= 0) {
                recorder.accepted(open.get());
            }
            return result;
        });
    }

    ServiceBuilder onAutoCommits(ServiceBuilder service) {
        waiting.put(service.name(), recorder);
        return service.consumer("interceptor.classes", AutoCommits.class.getName())
                .consumer(MEMBER, service.name());
    }

    /** Sees only the commits that were accepted, and only when their answers come. */
    public static final class AutoCommits implements ConsumerInterceptor<String, String> {

        private Recorder recorder;

        @Override
        public void configure(Map<String, ?> config) {
            recorder = waiting.remove((String) config.get(MEMBER));
        }

        @Override
        public ConsumerRecords<String, String> onConsume(ConsumerRecords<String, String> records) {
            return records;
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
            recorder.accepted(recorder.sent(offsets));
        }

        @Override
        public void close() {}
    }
}
