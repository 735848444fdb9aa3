package io.github.kafkawatchdog.sample.browser;

import static io.github.kafkawatchdog.sample.browser.Browser.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.sample.SampleApplication;
import io.github.kafkawatchdog.sample.cluster.ExternalBroker;
import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.live.LiveMode;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.context.ConfigurableApplicationContext;

/** The real sample on an external broker, with the faults that the page has no control for. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LivePageFaultsTest {

    private volatile CompletableFuture<Health> healthCheck =
            CompletableFuture.completedFuture(Health.up().build());

    private ExternalBroker broker;
    private Admin admin;
    private ConfigurableApplicationContext sample;
    private LiveMode live;
    private Browser page;

    @BeforeAll
    void start() throws Exception {
        // The broker starts before the sample has set up logging.
        LoggingSystem.get(getClass().getClassLoader()).setLogLevel(null, LogLevel.ERROR);
        broker = new ExternalBroker();
        admin = Admin.create(Map.of("bootstrap.servers", broker.address()));
        HealthIndicator check = () -> healthCheck.join();
        sample = new SpringApplicationBuilder(SampleApplication.class)
                .initializers(context -> context.getBeanFactory().registerSingleton("testHealthIndicator", check))
                .run(
                        "--server.port=0",
                        "--bootstrap-servers=" + broker.address(),
                        // Small fetches, so that a backlog stays on the broker.
                        "--spring.kafka.consumer.properties.max.partition.fetch.bytes=1024");
        live = sample.getBean(LiveMode.class);
        page = new Browser();
    }

    @AfterAll
    void stop() throws Exception {
        page.close();
        sample.close();
        admin.close();
        broker.close();
    }

    @BeforeEach
    void open() {
        live.start();
        page.resize(1360, 990, 1);
        page.open("http://localhost:" + sample.getEnvironment().getProperty("local.server.port") + "/");
        awaitWork();
    }

    @AfterEach
    void close() throws InterruptedException {
        live.stop();
    }

    @Test
    void theSampleUsesTheGivenBrokerAndLeavesNoTopicThere() throws Exception {
        OrderTopic topic = live.deployment().topic();
        assertThat(admin.listTopics().names().get()).contains(topic.name(), topic.deadLetterName());
        assertThat(admin.listGroups().all().get())
                .extracting(GroupListing::groupId)
                .containsExactly(OrderTopic.GROUP);

        live.stop();

        until(() -> assertThat(admin.listTopics().names().get()).isEmpty());
    }

    @Test
    void aStoppedBrokerIsSaidNotToAnswerAndNothingIsLostOnceItIsBack() {
        broker.stop();
        try {
            until(() -> assertThat(page.text("#notice")).contains("broker does not answer"));
            until(() -> assertThat(page.texts("#lost, #lag")).containsExactly("?", "?"));
        } finally {
            broker.start();
        }

        awaitWork();
    }

    @Test
    void aHealthCheckThatHangsStopsTheMeasuring() {
        healthCheck = new CompletableFuture<>();
        try {
            until(() -> assertThat(page.text("#notice")).contains("has stopped measuring"));
            assertThat(page.texts(".badge")).containsOnly("UNKNOWN");
        } finally {
            healthCheck.complete(Health.up().build());
        }

        awaitWork();
    }

    @Test
    void ordersThatTheBrokerDeletesBeforeTheyAreReadCountAsLost() throws Exception {
        Deployment deployment = live.deployment();
        OrderTopic topic = deployment.topic();
        deployment.downstream().latency(Duration.ofSeconds(1));
        IntStream.range(0, 30).forEach(batch -> topic.place(120));

        admin.deleteRecords(IntStream.range(0, OrderTopic.PARTITIONS)
                        .boxed()
                        .collect(Collectors.toMap(
                                number -> new TopicPartition(topic.name(), number),
                                number -> RecordsToDelete.beforeOffset(-1))))
                .all()
                .get();
        int placed = topic.placed();
        deployment.downstream().latency(Duration.ZERO);

        until(() -> assertThat(page.number("#lost.some"))
                .isPositive()
                .isEqualTo(deployment.charges().unhandledBelow(placed).length));
    }

    @Test
    void theLastClickWinsThoughAHungCallHoldsUpTheRestart() {
        page.click("#remove");
        until(() -> assertThat(page.texts("[aria-busy], #lanes h3")).hasSize(2));
        page.click("#remove");
        until(() -> assertThat(page.texts("#partitions [data-owner]")).containsOnly("instance-1"));
        live.deployment().downstream().hangNextCall(Duration.ofMinutes(2));
        until(() -> assertThat(page.text("#hang-help")).contains("hanging now"));

        for (String mode : new String[] {"observed", "workers", "observed", "staged"}) {
            page.click("#strategy [value=" + mode + "]");
            until(() -> assertThat(page.text("#strategy-help").toLowerCase()).startsWith("restarting as " + mode));
        }
        page.click("#add");
        until(() -> assertThat(page.text("#instances-help")).startsWith("Adding an instance"));
        live.deployment().downstream().endDelays();

        until(() -> assertThat(page.text("#instances-help")).startsWith("2 instances share"));
        until(() -> assertThat(page.texts("#strategy-strip text")).endsWith("Staged"));
        assertThat(page.texts("#strategy [aria-pressed=true] b")).containsExactly("Staged");
    }

    private void awaitWork() {
        until(() ->
                assertThat(page.texts("#partitions [data-owner]")).contains("instance-1", "instance-2", "instance-3"));
        int handled = page.number("#handled");
        until(() -> assertThat(page.number("#handled")).isGreaterThan(handled));
        until(() -> assertThat(page.texts("#lost, #notice")).containsExactly("0", ""));
    }
}
