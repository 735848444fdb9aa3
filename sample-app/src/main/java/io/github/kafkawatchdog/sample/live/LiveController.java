package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import io.github.kafkawatchdog.sample.orders.SlowDownstream;
import java.time.Duration;
import java.util.Arrays;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** What the live page reads, and its controls. {@link SameSiteFilter} guards them. */
@RestController
class LiveController {

    private static final int MAX_HANG_INTERVALS = 4;

    private final LiveMode live;
    private final int maxHangSeconds;

    LiveController(LiveMode live, SampleProperties properties) {
        this.live = live;
        this.maxHangSeconds =
                (int) properties.interval().multipliedBy(MAX_HANG_INTERVALS).toSeconds();
    }

    @GetMapping(path = "/state", produces = MediaType.APPLICATION_JSON_VALUE)
    PageState state() {
        return live.state();
    }

    @PostMapping("/controls/latency")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void latency(@RequestParam int millis) {
        check("millis", millis, 0, SlowDownstream.MAX_LATENCY_MILLIS);
        live.deployment().downstream().latency(Duration.ofMillis(millis));
    }

    @PostMapping("/controls/capacity")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void capacity(@RequestParam int calls) {
        check("calls", calls, 1, SlowDownstream.MAX_CAPACITY);
        live.deployment().downstream().capacity(calls);
    }

    @PostMapping("/controls/downstream")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void downstream(@RequestParam boolean away) {
        live.deployment().downstream().away(away);
    }

    @PostMapping("/controls/hang")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void hang(@RequestParam int seconds) {
        check("seconds", seconds, 1, maxHangSeconds);
        live.deployment().downstream().hangNextCall(Duration.ofSeconds(seconds));
    }

    @PostMapping("/controls/add")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void add() {
        live.deployment().add();
    }

    @PostMapping("/controls/remove")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void remove() throws InterruptedException {
        live.deployment().remove();
    }

    @PostMapping("/controls/strategy")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void strategy(@RequestParam String name) {
        Strategy strategy = Arrays.stream(Strategy.values())
                .filter(candidate -> candidate.label().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> badRequest("name must be observed, protected, workers, auto or staged"));
        live.deployment().choose(strategy);
    }

    @ExceptionHandler
    ProblemDetail refused(Deployment.RefusedException refusal) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, refusal.getMessage());
    }

    private static void check(String name, int value, int min, int max) {
        if (value < min || value > max) {
            throw badRequest("%s must be from %d to %d, but is %d".formatted(name, min, max, value));
        }
    }

    private static ResponseStatusException badRequest(String reason) {
        return new ResponseStatusException(HttpStatus.BAD_REQUEST, reason);
    }
}
