package io.github.kafkawatchdog.scenario.dependency;

import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Topic;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ContainerPausingBackOffHandler;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.ListenerContainerPauseService;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/** The ways in which a listener fails, and in which Spring retries it. */
enum ListenerKind {
    RECORD(3, 0),
    /** Logs a record and skips it. */
    DEFAULT_HANDLER(10, 0),
    RETRY_WITHOUT_SEEK(3, 0),
    PAUSING_BACK_OFF(3, 1),
    DEAD_LETTERS(3, 0),
    RETRY_TOPICS(2, 1),
    FUTURE(3, 0),
    BATCH_THAT_NAMES_A_RECORD(3, 1),
    /** Poison would take the good records of its batch with it, as in stock. */
    WHOLE_BATCH(0, 0),
    /** Never gives a record up. */
    NACK(0, 0);

    /** The calls that poison gets in stock, or 0 if it is not tried. */
    final int attempts;
    /** With {@code outage}, its first failure may be kept from the error handler, and then cannot always be counted. */
    final int extraCalls;

    ListenerKind(int attempts, int extraCalls) {
        this.attempts = attempts;
        this.extraCalls = extraCalls;
    }

    Service start(DependentWork work, ServiceBuilder service) {
        Dependency dependency = work.dependency;
        DefaultErrorHandler handler = work.handler(0, 2);
        handler.setSeekAfterError(this != RETRY_WITHOUT_SEEK);
        ServiceBuilder described =
                switch (this) {
                    case RECORD, RETRY_WITHOUT_SEEK -> service.bean(handler).onRecord(dependency::call);
                    case DEFAULT_HANDLER -> service.onRecord(dependency::call);
                    case PAUSING_BACK_OFF -> withPausingBackOff(work, service).onRecord(dependency::call);
                    case DEAD_LETTERS -> withDeadLetters(work, service).onRecord(dependency::call);
                    case RETRY_TOPICS ->
                        service.bean(new ThreadPoolTaskScheduler()).bean(new WithRetryTopics(work));
                    case FUTURE -> service.bean(handler).bean(new WithFuture(dependency));
                    case BATCH_THAT_NAMES_A_RECORD ->
                        service.bean(handler).onBatch(records -> callEach(dependency, records));
                    case WHOLE_BATCH -> service.bean(handler).onBatch(dependency::callWith);
                    case NACK ->
                        service.property("spring.kafka.listener.ack-mode", "manual")
                                .bean(handler)
                                .bean(new WithNack(dependency));
                };
        return described.start();
    }

    private static ServiceBuilder withPausingBackOff(DependentWork work, ServiceBuilder service) {
        ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
        return service.property("spring.kafka.listener.poll-timeout", "200ms")
                .bean(scheduler)
                .bean(new DefaultErrorHandler(
                        work::recover,
                        new FixedBackOff(300, 2),
                        new ContainerPausingBackOffHandler(new ListenerContainerPauseService(null, scheduler))));
    }

    @SuppressWarnings("unchecked")
    private static ServiceBuilder withDeadLetters(DependentWork work, ServiceBuilder service) {
        work.scenario.broker().createTopic(work.scenario.topic().name() + "-dlt", DependentWork.PARTITIONS);
        return service.context(context -> context.registerBean(DefaultErrorHandler.class, () -> {
            DeadLetterPublishingRecoverer counted =
                    new DeadLetterPublishingRecoverer(context.getBean(KafkaTemplate.class)) {
                        @Override
                        public void accept(ConsumerRecord<?, ?> record, Consumer<?, ?> consumer, Exception failure) {
                            super.accept(record, consumer, failure);
                            work.recover(record, failure);
                        }
                    };
            return new DefaultErrorHandler(counted, new FixedBackOff(0, 2));
        }));
    }

    static void callEach(Dependency dependency, List<ConsumerRecord<String, String>> records) {
        for (ConsumerRecord<String, String> record : records) {
            try {
                dependency.call(record);
            } catch (RuntimeException e) {
                throw new BatchListenerFailedException("The call failed", e, record);
            }
        }
    }

    record WithRetryTopics(DependentWork work) {

        @RetryableTopic(attempts = "2", numPartitions = "1", replicationFactor = "1")
        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            work.dependency.call(record);
        }

        @DltHandler
        void dead(ConsumerRecord<String, String> record) {
            work.givenUp.add(Topic.number(record));
        }
    }

    record WithFuture(Dependency dependency) {

        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}")
        CompletableFuture<Void> receive(ConsumerRecord<String, String> record) {
            return CompletableFuture.runAsync(() -> dependency.call(record), task -> new Thread(task).start());
        }
    }

    record WithNack(Dependency dependency) {

        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record, Acknowledgment ack) {
            try {
                dependency.call(record);
                ack.acknowledge();
            } catch (IllegalStateException down) {
                ack.nack(Duration.ofMillis(200));
            }
        }
    }
}
