package io.github.kafkawatchdog.scenario.diagnosis;

import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.ChildJvm;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.context.event.ApplicationEventMulticaster;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;

/**
 * The heap and the series that the watchdog adds to a service of 200 containers, for docs/monitoring.md. The name keeps
 * it out of {@code mvn verify}; run it with {@code mvn -q -Dquick -pl autoconfigure test -Dtest=HeapMeasurement}.
 */
class HeapMeasurement {

    private static final int CONTAINERS = 200;

    private static final List<String> VARIANTS = List.of("off", "defaults", "trimmed", "no meters");

    /** Each variant runs in a JVM of its own, so that the broker's heap does not count. */
    @Test
    void heapAndSeries() {
        Broker broker = Broker.shared();
        for (String variant : VARIANTS) {
            Topic topic = broker.newTopic("heap", 1);
            topic.send(1);
            try (ChildJvm child = new ChildJvm(
                    HeapMeasurement.class, List.of(broker.address(), topic.name(), variant), System.out::println)) {
                Wait.patiently(variant)
                        .atMost(Duration.ofMinutes(3))
                        .until(() -> child.lines().stream().anyMatch(line -> line.startsWith(variant)));
            }
        }
    }

    public static void main(String[] args) throws IOException {
        // The test kit would otherwise keep every log line and every event.
        System.setProperty("test.log.watchdog", "WARN");
        Service service = configure(new ServiceBuilder("heap", args[0], args[1], args[1], new Ledger()), args[2])
                .property("spring.kafka.client-id", null)
                .consumer("max.poll.interval.ms", 300_000)
                .consumer("session.timeout.ms", 45_000)
                .consumer("heartbeat.interval.ms", 3000)
                .consumer("fetch.max.wait.ms", 5000)
                .watchdog("window", "16s")
                .start();
        service.bean(ApplicationEventMulticaster.class)
                .removeApplicationListeners(it -> it.getClass().getName().startsWith(ServiceBuilder.class.getName()));
        AtomicInteger handled = new AtomicInteger();
        for (int i = 0; i < CONTAINERS; i++) {
            AbstractMessageListenerContainer<?, ?> container =
                    service.bean(ConcurrentKafkaListenerContainerFactory.class).createContainer(args[1]);
            container.setBeanName("listener-" + i);
            container.getContainerProperties().setGroupId(args[1] + i);
            container.getContainerProperties().setPollTimeout(1000);
            container.setupMessageListener((MessageListener<?, ?>) record -> handled.incrementAndGet());
            container.start();
        }
        Wait.until("a record in each container", () -> handled.get() >= CONTAINERS);
        // A whole window, so that every slot of the gap's ring is in use.
        Wait.sleep(16_000);
        long series = service.scrape()
                .lines()
                .filter(line -> line.startsWith("kafka_watchdog_"))
                .count();
        System.out.printf(
                "%s: %.1f MB of heap, %d series a container%n", args[2], liveHeap() / 1e6, series / CONTAINERS);
    }

    private static ServiceBuilder configure(ServiceBuilder service, String variant) throws IOException {
        if (variant.equals("trimmed")) {
            FewerSeriesTest.trim(service);
        }
        return service.watchdog("enabled", !variant.equals("off"))
                .property("management.metrics.enable.kafka.watchdog", !variant.equals("no meters"));
    }

    /** The serial collector compacts fully only at every fourth collection, and the consumers allocate meanwhile. */
    private static long liveHeap() {
        long least = Long.MAX_VALUE;
        for (int collection = 0; collection < 8; collection++) {
            System.gc();
            least = Math.min(
                    least,
                    ManagementFactory.getMemoryPoolMXBeans().stream()
                            .filter(pool -> pool.getType() == MemoryType.HEAP)
                            .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                            .sum());
        }
        return least;
    }
}
