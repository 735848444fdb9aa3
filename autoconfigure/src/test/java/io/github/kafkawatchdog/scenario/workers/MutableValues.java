package io.github.kafkawatchdog.scenario.workers;

import java.nio.charset.StandardCharsets;
import org.apache.kafka.common.serialization.Deserializer;

/** Reads each value into an object that a listener can change. */
public class MutableValues implements Deserializer<StringBuilder> {

    @Override
    public StringBuilder deserialize(String topic, byte[] data) {
        return new StringBuilder(new String(data, StandardCharsets.UTF_8));
    }
}
