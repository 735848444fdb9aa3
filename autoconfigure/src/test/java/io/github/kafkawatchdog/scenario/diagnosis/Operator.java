package io.github.kafkawatchdog.scenario.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.Wait;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** What an operator asks of a service. */
final class Operator {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private Operator() {}

    static List<ConsumerReport> reports(Service service) {
        return service.bean(KafkaWatchdog.class).consumers();
    }

    /** The report of a service that has one consumer. */
    static ConsumerReport report(Service service) {
        List<ConsumerReport> reports = reports(service);
        assertThat(reports).hasSize(1);
        return reports.get(0);
    }

    /** Waits until the service's consumers are all stable, with so many partitions between them. */
    static Service awaitStable(Service service, int partitions) {
        Wait.until(service.name() + " stable with " + partitions + " partitions", () -> {
            List<ConsumerReport.Group> groups =
                    reports(service).stream().map(ConsumerReport::group).toList();
            return !groups.isEmpty()
                    && groups.stream().allMatch(group -> group.state() == GroupState.STABLE)
                    && groups.stream()
                                    .mapToInt(group -> group.assignment().size())
                                    .sum()
                            == partitions;
        });
        return service;
    }

    /** Waits for a few heartbeats, from which the watchdog learns their pace where the broker sets it. */
    static void awaitHeartbeats(Service service) {
        Wait.until(
                "heartbeats",
                () -> service.container().metrics().values().stream()
                        .flatMap(metrics -> metrics.values().stream())
                        .anyMatch(it ->
                                it.metricName().name().equals("heartbeat-total") && (double) it.metricValue() >= 7));
    }

    static void awaitHealth(Service service, String status) {
        Wait.patiently("health")
                .untilAsserted(() -> assertThat(service.health())
                        .as(() -> reports(service).toString())
                        .isEqualTo(status));
    }

    static <T> T awaitEvent(Service service, Class<T> type) {
        return awaitEvent(service, type, any -> true);
    }

    static <T> T awaitEvent(Service service, Class<T> type, Predicate<T> wanted) {
        Wait.patiently("a " + type.getSimpleName())
                .untilAsserted(() -> assertThat(service.events(type))
                        .as(() -> service.events(WatchdogEvent.class).toString())
                        .anyMatch(wanted));
        return service.events(type).stream().filter(wanted).findFirst().orElseThrow();
    }

    static Warning awaitWarning(Service service, Problem problem) {
        return awaitEvent(service, Warning.class, warning -> warning.problem() == problem);
    }

    /** By an expression, since the health classes differ in package between Boot 3 and 4. */
    static String liveness(Service service) {
        return new SpelExpressionParser()
                .parseExpression("health().status.code")
                .getValue(service.context().getBean("kafkaWatchdogLivenessHealthIndicator"), String.class);
    }

    static HttpResponse<String> actuator(Service service, String path) {
        return get("http://127.0.0.1:" + service.port() + "/actuator/" + path);
    }

    static void assertRefused(HttpResponse<String> response, int status, String reason) {
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(JsonPath.<String>read(response.body(), "error")).contains(reason);
    }

    static HttpResponse<String> post(Service service, String listener, String json) {
        URI uri = URI.create("http://127.0.0.1:" + service.port() + "/actuator/kafkawatchdog/" + listener);
        HttpRequest request = HttpRequest.newBuilder(uri)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json))
                .build();
        return Wait.result(HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()));
    }

    static HttpResponse<String> get(String url) {
        return Wait.result(
                HTTP.sendAsync(HttpRequest.newBuilder(URI.create(url)).build(), HttpResponse.BodyHandlers.ofString()));
    }
}
