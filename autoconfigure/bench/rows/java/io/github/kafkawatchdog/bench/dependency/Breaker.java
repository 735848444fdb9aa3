package io.github.kafkawatchdog.bench.dependency;

import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Duration;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.MessageListenerContainer;

/** A listener behind a resilience4j circuit breaker, whose container is paused while that is open. */
record Breaker(Service service) implements Library {

    /** Tuned for this load: the defaults wait for 100 calls, and stay open for a minute. */
    private static final CircuitBreakerConfig CONFIG = CircuitBreakerConfig.custom()
            .slidingWindowSize(10)
            .minimumNumberOfCalls(10)
            .waitDurationInOpenState(Duration.ofSeconds(2))
            .automaticTransitionFromOpenToHalfOpenEnabled(true)
            .permittedNumberOfCallsInHalfOpenState(1)
            .build();

    @Override
    public Member join(Seat seat, Handler handler) {
        CircuitBreaker breaker = CircuitBreaker.of(seat.group(), CONFIG);
        MessageListenerContainer container = service.declare(seat, new Handler() {
            @Override
            public void handle(ConsumerRecord<String, String> record) {
                breaker.executeRunnable(() -> handler.handle(record));
            }

            @Override
            public void gaveUp() {
                handler.gaveUp();
            }
        });
        breaker.getEventPublisher().onStateTransition(event -> {
            if (event.getStateTransition().getToState() == CircuitBreaker.State.OPEN) {
                container.pause();
            } else {
                container.resume();
            }
        });
        return service.start(container);
    }
}
