package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.get;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The experiments of docs/two-clocks.md. Each logs its figure as a line that starts with "Measured". */
@SideBySide
class TwoClocksTest {

    private static final Logger log = LoggerFactory.getLogger(TwoClocksTest.class);
    private static final Duration SESSION = Duration.ofSeconds(6);

    /** The last heartbeat, from which the broker counts, can be this much older than the event that stops them. */
    private static final Duration SLACK = Duration.ofMillis(1500);

    @AutoClose
    final Scenario scenario = new Scenario();

    @ParameterizedTest
    @CsvSource({"EAGER, true", "CONSUMER, true", "EAGER, false", "CONSUMER, false"})
    void aHungStaticMemberKeepsItsPartitionsUnreadForASessionMore(Protocol protocol, boolean isStatic) {
        try (Hang hang = new Hang()) {
            Service hung = member(protocol, isStatic ? "pod-0" : null)
                    .onRecord(record -> hang.here())
                    .start();
            Service heir = member(protocol, isStatic ? "pod-1" : null)
                    .onRecord(record -> scenario.handle(record, 0))
                    .start();
            awaitStable(heir, 1);
            TopicPartition partition =
                    report(awaitStable(hung, 1)).group().assignment().get(0);

            scenario.topic().sendTo(partition.partition(), 1);
            scenario.awaitHandled(1);

            Duration unread = Duration.ofNanos(heir.handlings().get(0).start() - hang.awaitEntered());
            log.info("Measured: {} static={} unread for {} ms", protocol, isStatic, unread.toMillis());
            Duration bothClocks = Duration.ofSeconds(4).plus(SESSION).minus(SLACK);
            assertThat(unread.compareTo(bothClocks) > 0)
                    .as("unread for %s", unread)
                    .isEqualTo(isStatic);
            assertThat(awaitEvent(hung, Departure.class).cause()).isEqualTo(Cause.POLL_TIMEOUT);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aBlockingCallInOnConsumeLeavesTheHeartbeatsRunning(Protocol protocol) throws IOException {
        try (Downstream downstream = new Downstream()) {
            Duration interval = Duration.ofSeconds(10);
            Service service = intercepted(protocol, "onConsume", downstream)
                    .consumer("max.poll.interval.ms", interval.toMillis())
                    .onRecord(record -> {})
                    .start();
            awaitStable(service, 2);

            scenario.topic().send(1);

            assertThat(timeToEviction(protocol + " onConsume", downstream)).isGreaterThan(interval.minus(SLACK));
            assertThat(awaitWarning(service, Problem.SLOW_GAP).phase()).isEqualTo(Phase.INTERCEPTOR);
            Departure departure = awaitEvent(service, Departure.class);
            assertThat(departure.cause()).isEqualTo(Cause.POLL_TIMEOUT);
            assertThat(departure.evidence()).endsWith("in phase interceptor");
        }
    }

    @ParameterizedTest
    @CsvSource({"EAGER, true, POLL_TIMEOUT", "EAGER, false, SESSION_TIMEOUT", "CONSUMER, false, POLL_TIMEOUT"})
    void aBlockingCallInOnCommitStopsThemOnlyAfterAClassicAsyncCommit(Protocol protocol, boolean sync, Cause cause)
            throws IOException {
        try (Downstream downstream = new Downstream()) {
            Duration interval = Duration.ofSeconds(12);
            scenario.topic().sendTo(0, 2);
            Service service = intercepted(protocol, "onCommit", downstream)
                    .consumer("max.poll.interval.ms", interval.toMillis())
                    .property("spring.kafka.listener.ack-mode", "record")
                    .containerProperties(it -> it.setSyncCommits(sync))
                    // The first record's commit is answered while the listener works on the second.
                    .onRecord(record -> Wait.sleep(record.offset() == 1 ? 1500 : 0))
                    .start();

            Duration survived = timeToEviction(protocol + " onCommit sync=" + sync, downstream);
            downstream.hang.release();

            assertThat(survived.compareTo(SESSION.plusSeconds(3)) > 0)
                    .as("in the group for %s", survived)
                    .isEqualTo(cause == Cause.POLL_TIMEOUT);
            Departure departure = awaitEvent(service, Departure.class);
            assertThat(departure.cause()).isEqualTo(cause);
            assertThat(departure.evidence())
                    .contains(cause == Cause.POLL_TIMEOUT ? "phase interceptor" : "kept running");
        }
    }

    private ServiceBuilder member(Protocol protocol, String instanceId) {
        return scenario.service().protocol(protocol).consumer("group.instance.id", instanceId);
    }

    private ServiceBuilder intercepted(Protocol protocol, String method, Downstream downstream) {
        return member(protocol, null)
                .consumer("interceptor.classes", CallingInterceptor.class.getName())
                .consumer("call." + method, downstream.url());
    }

    private Duration timeToEviction(String what, Downstream downstream) {
        long start = downstream.hang.awaitEntered();
        Wait.until("the broker to drop the member", () -> scenario.members() == 0);
        Duration survived = Duration.ofNanos(System.nanoTime() - start);
        log.info("Measured: {} stayed in the group for {} ms", what, survived.toMillis());
        return survived;
    }

    /** An HTTP server that does not answer. */
    private static final class Downstream implements AutoCloseable {

        final Hang hang = new Hang();
        private final HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);

        Downstream() throws IOException {
            server.createContext("/", exchange -> {
                hang.here();
                exchange.sendResponseHeaders(204, -1);
                exchange.close();
            });
            server.start();
        }

        String url() {
            return "http://127.0.0.1:" + server.getAddress().getPort();
        }

        @Override
        public void close() {
            hang.release();
            server.stop(0);
        }
    }

    public static final class CallingInterceptor implements ConsumerInterceptor<String, String> {

        private Map<String, ?> config;

        @Override
        public void configure(Map<String, ?> given) {
            config = given;
        }

        @Override
        public ConsumerRecords<String, String> onConsume(ConsumerRecords<String, String> records) {
            call("onConsume");
            return records;
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
            call("onCommit");
        }

        private void call(String method) {
            if (config.get("call." + method) instanceof String url) {
                get(url);
            }
        }

        @Override
        public void close() {}
    }
}
