package io.github.kafkawatchdog.bench.rig;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Counts the values that each group deserializes. */
public final class CountingDeserializer implements Deserializer<String> {

    private static final Map<String, AtomicLong> BY_GROUP = new ConcurrentHashMap<>();

    private final StringDeserializer strings = new StringDeserializer();
    private AtomicLong count;

    public static Seat in(Seat seat) {
        return seat.with("value.deserializer", CountingDeserializer.class.getName());
    }

    static AtomicLong counter(String group) {
        return BY_GROUP.computeIfAbsent(group, name -> new AtomicLong());
    }

    @Override
    public void configure(Map<String, ?> config, boolean isKey) {
        count = counter((String) config.get("group.id"));
    }

    @Override
    public String deserialize(String topic, byte[] data) {
        count.incrementAndGet();
        return strings.deserialize(topic, data);
    }
}
