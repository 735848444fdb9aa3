package io.github.kafkawatchdog.sample.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.kafkawatchdog.sample.SampleTest;
import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.web.server.LocalServerPort;
import tools.jackson.databind.json.JsonMapper;

/** The live mode, over HTTP. */
@SampleTest
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LiveTest {

    private final HttpClient http = HttpClient.newHttpClient();

    @Autowired
    LiveMode live;

    @Autowired
    JsonMapper json;

    @LocalServerPort
    int port;

    @BeforeAll
    void open() {
        live.start();
        until(page -> assertThat(page.count().handled()).isPositive());
    }

    @AfterAll
    void close() throws InterruptedException {
        live.stop();
    }

    @Test
    void theActuatorShowsTheWatchdog() throws Exception {
        assertThat(get("/actuator/health").body()).contains("kafkaWatchdog");
        assertThat(get("/actuator/kafkawatchdog").body()).contains("instance-1");
        assertThat(get("/actuator/prometheus").body())
                .containsPattern("kafka_watchdog_poll_gap_ratio\\{application=\"sample-app\",client=\"instance-1\"");
    }

    @Test
    void anAddedInstanceGetsPartitionsAndLeavesGracefully() throws Exception {
        assertThat(control("add").statusCode()).isEqualTo(204);
        until(page -> assertThat(page.partitions()).extracting(Partition::owner).contains("instance-3"));

        assertThat(control("remove").statusCode()).isEqualTo(204);
        until(page -> assertThat(page.departures())
                .anyMatch(left ->
                        left.instance().equals("instance-3") && left.cause().equals("graceful")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            latency?millis=-1   | millis must be from 0 to 1000, but is -1
            latency?millis=slow | Failed to convert 'millis'
            hang?seconds=16     | seconds must be from 1 to 8, but is 16
            hang                | Required parameter 'seconds'
            strategy?name=off   | name must be observed, protected, workers, auto or staged
            capacity?calls=0    | calls must be from 1 to 1000, but is 0
            downstream?away=eh  | Failed to convert 'away'
            """)
    void badInputIsRefusedWithItsReason(String path, String reason) throws Exception {
        HttpResponse<String> response = control(path);

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains(reason);
    }

    @Test
    void whatAnotherSitesFormCanSendChangesNothing() throws Exception {
        HttpResponse<String> form = send(request("/controls/latency")
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(BodyPublishers.ofString("millis=999")));

        assertThat(form.statusCode()).isEqualTo(403);
        assertThat(get("/controls/latency?millis=999").statusCode()).isEqualTo(405);
        assertThat(live.state().settings().latencyMillis()).isEqualTo(20);
    }

    @Test
    void noPreflightIsGrantedAndThePageCannotBeFramed() throws Exception {
        HttpResponse<String> preflight = send(request("/controls/add")
                .header("Origin", "http://localhost:1")
                .header("Access-Control-Request-Method", "POST")
                .header("Access-Control-Request-Headers", "x-requested-with")
                .method("OPTIONS", BodyPublishers.noBody()));

        assertThat(preflight.headers().firstValue("Access-Control-Allow-Origin"))
                .isEmpty();
        assertThat(get("/").headers().firstValue("Content-Security-Policy"))
                .hasValue("default-src 'self'; frame-ancestors 'none'");
    }

    private void until(Consumer<PageState> assertion) {
        await().atMost(Duration.ofSeconds(60))
                .untilAsserted(
                        () -> assertion.accept(json.readValue(get("/state").body(), PageState.class)));
    }

    private HttpResponse<String> get(String path) throws Exception {
        return send(request(path));
    }

    private HttpResponse<String> control(String path) throws Exception {
        return send(
                request("/controls/" + path).header("X-Requested-With", "test").POST(BodyPublishers.noBody()));
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
    }

    private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        return http.send(request.build(), BodyHandlers.ofString());
    }
}
