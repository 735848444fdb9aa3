package com.example.orders;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.web.client.RestClient;

/** Puts the service under a load that evicts a stock consumer. Exits with 0 if it survives, and with 2 if not. */
@SpringBootApplication
public class Trial {

    private static final int ORDERS = 600;

    public static void main(String[] args) throws InterruptedException {
        boolean survived;
        try (ConfigurableApplicationContext context = SpringApplication.run(Trial.class, args)) {
            survived = run(context, context.getEnvironment());
        }
        System.exit(survived ? 0 : 2);
    }

    @SuppressWarnings("unchecked")
    private static boolean run(ConfigurableApplicationContext context, Environment settings)
            throws InterruptedException {
        KafkaTemplate<String, String> kafka = context.getBean(KafkaTemplate.class);
        for (int n = 1; n <= ORDERS; n++) {
            kafka.send(settings.getProperty("trial.name"), n == ORDERS ? Orders.SLOW : "order-" + n);
        }
        kafka.flush();

        RestClient actuator = RestClient.create("http://127.0.0.1:" + settings.getProperty("local.server.port"));
        Set<String> statuses = new LinkedHashSet<>(List.of(status(actuator)));
        context.getBean(KafkaListenerEndpointRegistry.class)
                .getListenerContainer("orders")
                .start();
        Orders orders = context.getBean(Orders.class);
        Instant giveUp = Instant.now().plus(Duration.ofMinutes(2));
        while (orders.handled.size() < ORDERS
                && orders.repeated.get() == 0
                && Instant.now().isBefore(giveUp)) {
            statuses.add(status(actuator));
            Thread.sleep(100);
        }

        boolean shown = get(actuator, "prometheus").contains("kafka_watchdog_poll_gap_ms{")
                && get(actuator, "kafkawatchdog").contains("\"cut\"");
        System.out.printf(
                "RESULT boot=%s client=%s java=%s virtual=%s handled=%d/%d repeated=%d health=%s meters=%s%n",
                SpringBootVersion.getVersion(),
                clientVersion(kafka),
                Runtime.version().feature(),
                orders.virtualThread,
                orders.handled.size(),
                ORDERS,
                orders.repeated.get(),
                statuses,
                shown);
        return orders.handled.size() == ORDERS
                && orders.repeated.get() == 0
                && statuses.equals(Set.of("UP", "DEGRADED"))
                && shown
                && orders.virtualThread == settings.getProperty("spring.threads.virtual.enabled", Boolean.class, false);
    }

    private static Object clientVersion(KafkaTemplate<String, String> kafka) {
        return kafka.metrics().values().stream()
                .filter(metric -> metric.metricName().name().equals("version"))
                .findAny()
                .orElseThrow()
                .metricValue();
    }

    private static String status(RestClient actuator) {
        return get(actuator, "health").replaceAll(".*\"status\":\"(\\w+)\".*", "$1");
    }

    private static String get(RestClient actuator, String endpoint) {
        return actuator.get()
                .uri("/actuator/" + endpoint)
                .exchange((request, response) -> response.bodyTo(String.class));
    }
}
