package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.event.ConsumerPausedEvent;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.ContainerStoppedEvent;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.util.Assert;
import org.springframework.util.backoff.FixedBackOff;

/** The threads that workers run on, and how they end. */
@SideBySide
class WorkerThreadsTest {

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;
    final ThreadLocal<String> tenant = new ThreadLocal<>();
    final AtomicInteger threadsStarted = new AtomicInteger();

    final TaskDecorator decorator = task -> () -> {
        threadsStarted.incrementAndGet();
        tenant.set("shop");
        task.run();
    };

    private Service startOn(AsyncTaskExecutor executor, int atOnce) {
        return work.service(8)
                .containerProperties(properties -> properties.setListenerTaskExecutor(executor))
                .onRecord(record -> {
                    Assert.state(tenant.get() != null, "The thread is not decorated");
                    work.handleTogether(record, atOnce, 5);
                })
                .start();
    }

    @Test
    void aPoolSizedForTheConsumerDecoratesEveryWorkerAndGetsItsSizeBack() {
        work.send(100);
        ThreadPoolTaskExecutor pool = new ThreadPoolTaskExecutor();
        pool.setMaxPoolSize(1);
        pool.setTaskDecorator(decorator);
        pool.initialize();
        try (Service service = startOn(pool, 8)) {
            work.finishCleanly();
            service.container().stop();

            Wait.until("the pool's own size", () -> pool.getCorePoolSize() == 1 && pool.getMaxPoolSize() == 1);
        } finally {
            pool.shutdown();
        }
    }

    @Test
    void aSimpleExecutorDecoratesEveryWorkerAndNoneHasAThreadUntilItHasWork() {
        SimpleAsyncTaskExecutor executor = new SimpleAsyncTaskExecutor();
        executor.setTaskDecorator(decorator);
        Service service = work.service(32)
                .containerProperties(properties -> properties.setListenerTaskExecutor(executor))
                .onRecord(record -> {
                    Assert.state(tenant.get() != null, "The thread is not decorated");
                    work.handleTogether(record, record.offset() == 0 ? 1 : 32, 0);
                })
                .start();
        Wait.until(
                "the partition",
                () -> !service.container().getAssignedPartitions().isEmpty());
        assertThat(threadsStarted).as("the consumer's").hasValue(1);

        work.send(1);
        work.finishCleanly();
        assertThat(threadsStarted).hasValue(2);

        work.send(100);
        work.finishCleanly();
        assertThat(threadsStarted).hasValue(33);
    }

    @ParameterizedTest(name = "a simple one with a limit: {0}")
    @ValueSource(booleans = {true, false})
    void anyOtherExecutorThatDecoratesKeepsItsListenerOnOneThreadAndStartUpSaysWhy(boolean simple) {
        work.send(40);
        SimpleAsyncTaskExecutor limited = new SimpleAsyncTaskExecutor();
        limited.setConcurrencyLimit(1);
        limited.setTaskDecorator(decorator);
        TaskExecutorAdapter adapter = new TaskExecutorAdapter(task -> new Thread(task).start());
        adapter.setTaskDecorator(decorator);
        startOn(simple ? limited : adapter, 1);

        work.finishCleanly();
        assertThat(work.peak()).isOne();
        assertThat(work.warnings())
                .filteredOn(line -> line.contains("workers=8 is refused"))
                .singleElement()
                .asString()
                .contains("listenerTaskExecutor");
    }

    @Test
    void eachThreadThatRanTheListenerHearsThatTheConsumerHasStopped() {
        work.send(95);
        ThreadLocal<List<Long>> buffer = ThreadLocal.withInitial(ArrayList::new);
        List<Long> written = new CopyOnWriteArrayList<>();
        Set<Thread> ran = ConcurrentHashMap.newKeySet();
        List<Thread> heard = new CopyOnWriteArrayList<>();
        Service service = work.service(8)
                .context(context -> context.addApplicationListener(event -> {
                    if (event instanceof ConsumerStoppedEvent) {
                        heard.add(Thread.currentThread());
                        written.addAll(buffer.get());
                        buffer.remove();
                    }
                }))
                .onRecord(record -> {
                    ran.add(Thread.currentThread());
                    buffer.get().add(record.offset());
                    work.handleTogether(record, 8, 0);
                })
                .start();
        work.finishCleanly();

        service.close();

        assertThat(written).hasSize(95).doesNotHaveDuplicates();
        assertThat(heard).containsAll(ran).hasSize(ran.size() + 1).doesNotHaveDuplicates();
    }

    /** This stop waits for the consumer, which waits for the very call that is in it. */
    @Test
    void aListenerThatStopsItsOwnContainerAndWaitsRepeatsNothing() {
        work.send(200);
        CompletableFuture<MessageListenerContainer> container = new CompletableFuture<>();
        Service service = work.service(8)
                .container(container::complete)
                .containerProperties(properties -> properties.setShutdownTimeout(1000))
                .onRecord(record -> {
                    work.handle(record, 5);
                    if (record.offset() == 20) {
                        container.join().stop();
                    }
                })
                .start();
        Wait.until(
                "the stop", () -> !service.events(ContainerStoppedEvent.class).isEmpty() && scenario.members() == 0);

        service.container().start();

        work.finishCleanly();
    }

    @Test
    void theCloseWaitsForCallsThatOutlastTheIntervalAndTheShutdownTimeout() {
        work.send(8);
        CompletableFuture<Void> closing = new CompletableFuture<>();
        Service service = work.service(8)
                .property("spring.lifecycle.timeout-per-shutdown-phase", "60s")
                .containerProperties(properties -> properties.setShutdownTimeout(500))
                .onRecord(record -> work.attempt(record, attempt -> {
                    closing.join();
                    scenario.handle(record, 5500);
                }))
                .start();
        Wait.until("the calls", () -> work.running() == 8);

        closing.complete(null);
        service.close();

        assertThat(work.committed(0)).isEqualTo(8);
        work.finishCleanly();
    }

    /** Each commit would wait 60 s if it ignored the setting. The client's own close waits for one request. */
    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aStopWithTheBrokerAwayWaitsForItsCommitOnlyAsLongAsTheContainerAllows(Protocol protocol) {
        work.send(2000);
        Service service = work.service(8)
                .protocol(protocol)
                .consumer("request.timeout.ms", 3000)
                .containerProperties(properties -> properties.setSyncCommitTimeout(Duration.ofSeconds(1)))
                .onRecord(record -> work.handle(record, 50))
                .start();
        scenario.awaitHandled(20);
        service.network().freeze();
        scenario.awaitHandled(work.handled() + 8);

        CompletableFuture<Void> stopped = new CompletableFuture<>();
        service.container().stop(() -> stopped.complete(null));

        assertThat(stopped).succeedsWithin(Duration.ofSeconds(25));
        assertThat(work.committed(0)).isLessThan(work.handled());
    }

    @Test
    void aDeadLettersQuestionAboutItsTopicIsAnsweredWhileTheConsumerIsInAPoll() {
        work.send(1);
        Topic dead = scenario.addTopic("-dlt", 1);
        CompletableFuture<Void> called = new CompletableFuture<>();
        CompletableFuture<Void> inPoll = new CompletableFuture<>();
        CompletableFuture<Void> pollMayEnd = new CompletableFuture<>();
        AtomicInteger questions = new AtomicInteger();
        DefaultKafkaProducerFactory<String, String> producers = new DefaultKafkaProducerFactory<>(
                Map.of("bootstrap.servers", scenario.broker().address()),
                new StringSerializer(),
                new StringSerializer());
        DefaultErrorHandler handler = new DefaultErrorHandler(
                new DeadLetterPublishingRecoverer(new KafkaTemplate<>(producers)), new FixedBackOff(0, 0));
        work.service(8)
                .consumer("max.poll.interval.ms", 300_000)
                .consumer("session.timeout.ms", 45_000)
                .container(container -> container.setCommonErrorHandler(handler))
                .decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
                    if (method.getName().equals("poll") && called.isDone() && inPoll.complete(null)) {
                        pollMayEnd.join();
                    }
                    questions.addAndGet(method.getName().equals("partitionsFor") ? 1 : 0);
                    return Calls.forward(client, method, args);
                }))
                .onRecord(record -> {
                    called.complete(null);
                    Wait.result(inPoll);
                    throw new IllegalStateException("poison");
                })
                .start();
        try {
            Wait.until("the dead letter", () -> dead.endOffsets().containsValue(1L));

            assertThat(questions).hasValue(1);
        } finally {
            pollMayEnd.complete(null);
            producers.destroy();
        }
    }

    @Test
    void aContainerIsNotReportedPausedWhileACallRuns() {
        work.send(1);
        DefaultErrorHandler keeping = work.recovering(0, 5);
        keeping.setSeekAfterError(false);
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();
        Service service = work.service(8)
                .consumer("max.poll.interval.ms", 300_000)
                .container(container -> container.setCommonErrorHandler(keeping))
                .onRecord(record -> work.attempt(record, attempt -> {
                    Assert.state(attempt > 1, "not yet");
                    Wait.result(mayEnd);
                    scenario.handle(record, 0);
                }))
                .start();
        Wait.until("the second attempt", () -> work.attempts(work.id(0, 0)) == 2);

        service.container().pause();

        Wait.patiently("no pause")
                .during(Duration.ofSeconds(1))
                .until(() -> !service.container().isContainerPaused());
        assertThat(service.events(ConsumerPausedEvent.class)).isEmpty();
        mayEnd.complete(null);
        Wait.until("the pause", service.container()::isContainerPaused);
        assertThat(work.handled()).isOne();
    }
}
