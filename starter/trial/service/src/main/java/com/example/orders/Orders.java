package com.example.orders;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** An ordinary listener at 20 ms a record, which keeps its own count. */
@Component
class Orders {

    static final String SLOW = "slow";

    final Set<String> handled = ConcurrentHashMap.newKeySet();
    final AtomicInteger repeated = new AtomicInteger();
    volatile boolean virtualThread;

    @KafkaListener(id = "orders", idIsGroup = false, topics = "${trial.name}", autoStartup = "false")
    void onOrder(String order) throws InterruptedException {
        virtualThread = Thread.currentThread().toString().startsWith("Virtual");
        Thread.sleep(order.equals(SLOW) ? 3000 : 20);
        if (!handled.add(order)) {
            repeated.incrementAndGet();
        }
    }
}
