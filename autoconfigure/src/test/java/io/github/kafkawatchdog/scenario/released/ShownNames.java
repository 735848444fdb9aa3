package io.github.kafkawatchdog.scenario.released;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.Wait;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The names that a service shows at one moment, written as in {@code released-names.txt}. */
final class ShownNames {

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Set<String> names = new TreeSet<>();

    private ShownNames() {}

    static Set<String> of(Service service) {
        ShownNames shown = new ShownNames();
        shown.addMeters(service);
        shown.addFields("endpoint ", get(service, "kafkawatchdog"));
        shown.addFields("health ", get(service, "health/kafkaWatchdog"));
        shown.addFields("liveness ", get(service, "health/kafkaWatchdogLiveness"));
        return shown.names;
    }

    /** A series keeps all its tags and gains none, and keeps the values of those that the watchdog enumerates. */
    private void addMeters(Service service) {
        service.bean(PrometheusMeterRegistry.class).getMeters().stream()
                .map(meter -> meter.getId())
                .filter(id -> id.getName().startsWith("kafka.watchdog."))
                .forEach(id -> names.add("meter " + id.getName() + " " + id.getType()));
        service.scrape()
                .lines()
                .filter(line -> line.startsWith("kafka_watchdog_"))
                .map(line -> line.substring(0, line.lastIndexOf(' ')))
                .map(series -> series.replaceAll("\\b(listener|group|client|le)=\"[^\"]*\"", "$1"))
                .forEach(series -> names.add("series " + series));
    }

    private void addFields(String path, Object json) {
        if (json instanceof Map<?, ?> object) {
            object.forEach((key, value) -> addFields(path + "/" + key, value));
        } else if (json instanceof List<?> array) {
            array.forEach(element -> addFields(path + "[" + typeOfEvent(element) + "]", element));
        } else if (json != null) {
            names.add(path + " "
                    + (json instanceof Number ? "Number" : json.getClass().getSimpleName()));
        }
    }

    private static Object typeOfEvent(Object element) {
        return element instanceof Map<?, ?> object && object.containsKey("type") ? object.get("type") : "";
    }

    private static Object get(Service service, String path) {
        URI uri = URI.create("http://127.0.0.1:" + service.port() + "/actuator/" + path);
        HttpResponse<String> response =
                Wait.result(HTTP.sendAsync(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString()));
        return response.body().isEmpty() ? null : JsonPath.read(response.body(), "$");
    }
}
