package io.github.kafkawatchdog.sample.live;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import io.github.kafkawatchdog.sample.live.PageState.DepartureRow;
import io.github.kafkawatchdog.sample.live.PageState.HealthProblem;
import io.github.kafkawatchdog.sample.live.PageState.Moment;
import io.github.kafkawatchdog.sample.live.PageState.Reading;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.http.MediaTypeFactory;
import tools.jackson.databind.json.JsonMapper;

/** Serves the real page with a {@link PageState} that the test makes up, for states that a real run cannot hold still. */
public final class CannedSample implements AutoCloseable {

    /** How {@code /state} answers. */
    public enum Answer {
        NORMALLY,
        /** Accepts the request and sends nothing, as a frozen process does. */
        NEVER,
        /** Sends the headers and part of the body. */
        HALF,
        DROPPING_THE_CONNECTION,
        WITH_503
    }

    public volatile Answer answer = Answer.NORMALLY;

    /** Whether a moment was recorded that many milliseconds ago. */
    public volatile LongPredicate recorded = ago -> true;

    public volatile int instances = 3;
    public volatile int intervalMillis = 4000;
    public volatile String strategy = "protected";
    public volatile boolean brokerAnswers = true;
    public volatile boolean owned = true;
    public volatile boolean rebalancing;
    public volatile long lost;
    public volatile int evictions;
    public volatile int stagedASecond;
    public volatile boolean restarting;
    public volatile int capacity = 1000;
    public volatile boolean away;
    public volatile Integer workers;
    public volatile Map<String, Integer> givenUpUnder = Map.of();

    /** The reason with which each control is refused, or null. */
    public volatile String refusal;

    public final List<String> controls = new CopyOnWriteArrayList<>();
    public final AtomicInteger stateRequests = new AtomicInteger();

    private final List<HealthProblem> problems = new CopyOnWriteArrayList<>();
    private final JsonMapper json = JsonMapper.builder().build();
    private final HttpServer server;

    public CannedSample() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", CannedSample::serveFile);
        server.createContext("/state", this::serveState);
        server.createContext("/controls/", this::serveControl);
        server.start();
    }

    public String url() {
        return "http://localhost:" + server.getAddress().getPort() + "/";
    }

    public void addProblem(String name, String instance, String detail) {
        problems.add(new HealthProblem(name, instance, detail));
    }

    private static void serveFile(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath().replaceFirst("/$", "/index.html");
        try (InputStream file = CannedSample.class.getResourceAsStream("/static" + path)) {
            String type = MediaTypeFactory.getMediaType(path).orElseThrow().toString();
            exchange.getResponseHeaders().set("Content-Type", type);
            send(exchange, 200, new String(file.readAllBytes(), StandardCharsets.UTF_8));
        }
    }

    private void serveState(HttpExchange exchange) throws IOException {
        stateRequests.incrementAndGet();
        switch (answer) {
            case NORMALLY -> send(exchange, 200, json.writeValueAsString(state()));
            case NEVER -> {}
            case HALF -> {
                exchange.sendResponseHeaders(200, 1000);
                exchange.getResponseBody().write('{');
                exchange.getResponseBody().flush();
            }
            case DROPPING_THE_CONNECTION -> exchange.close();
            case WITH_503 -> send(exchange, 503, "{}");
        }
    }

    private void serveControl(HttpExchange exchange) throws IOException {
        String control = exchange.getRequestURI().toString().substring("/controls/".length());
        controls.add(control);
        if (refusal != null) {
            send(exchange, 409, json.writeValueAsString(Map.of("detail", refusal)));
        } else {
            instances += Map.of("add", 1, "remove", -1).getOrDefault(control, 0);
            send(exchange, 200, "{}");
        }
    }

    private static void send(HttpExchange exchange, int status, String body) throws IOException {
        byte[] bytes = body.getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(status, bytes.length);
        exchange.getResponseBody().write(bytes);
        exchange.close();
    }

    private PageState state() {
        long now = System.currentTimeMillis();
        List<String> names = IntStream.rangeClosed(1, instances)
                .mapToObj(number -> "instance-" + number)
                .toList();
        List<Partition> partitions = IntStream.range(0, brokerAnswers ? 6 : 0)
                .mapToObj(number -> new Partition(number, owned ? names.get(number % names.size()) : null, 100, 2))
                .toList();
        List<DepartureRow> departures = IntStream.range(0, Math.min(evictions, DepartureLog.MAX_ROWS))
                .mapToObj(i -> new DepartureRow(0, "instance-1", "observed", "poll-timeout", "no poll for 4.4s"))
                .toList();
        Map<String, Integer> evictionsUnder = evictions > 0 ? Map.of("observed", evictions) : Map.of();
        return new PageState(
                now,
                new PageState.Settings(strategy, 20, capacity, away, intervalMillis, 60, 6, 8, 8),
                new PageState.Count(
                        600, 0, evictions, brokerAnswers ? lost : null, Map.of(), evictionsUnder, givenUpUnder),
                names,
                restarting,
                new PageState.Hangs(0, List.of()),
                rebalancing,
                partitions,
                problems,
                moments(now, names),
                departures);
    }

    private List<Moment> moments(long now, List<String> names) {
        String health = problems.isEmpty() ? "UP" : "DEGRADED";
        Reading reading = new Reading(0.1, 0.1, 0.6, intervalMillis, health, List.of(), false);
        Map<String, Reading> readings = names.stream().collect(Collectors.toMap(name -> name, name -> reading));
        List<Moment> moments = new ArrayList<>();
        for (int ago = 60_000; ago >= 0; ago -= 200) {
            if (recorded.test(ago)) {
                int staged = stagedASecond * (60_000 - ago) / 1000;
                moments.add(new Moment(
                        now - ago,
                        strategy,
                        health,
                        brokerAnswers ? 12L : null,
                        staged,
                        new PageState.Load(workers, 9, capacity, away),
                        readings));
            }
        }
        return moments;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
