package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** Where and how one member consumes. The settings are Kafka's own, over its defaults. */
public record Seat(Source source, Style style, Map<String, String> settings) implements Serializable {

    /** How the listener takes its records. */
    public enum Style {
        RECORD,
        BATCH,
        SAFE_BREAK
    }

    public Seat(Source source) {
        this(source, Style.RECORD, Map.of("bootstrap.servers", source.address(), "auto.offset.reset", "earliest"));
    }

    public Seat with(String key, Object value) {
        Map<String, String> changed = new HashMap<>(settings);
        changed.put(key, value.toString());
        return new Seat(source, style, changed);
    }

    public Seat at(Source other) {
        return new Seat(other, style, settings);
    }

    public Seat perPoll(int records) {
        return with("max.poll.records", records);
    }

    public Seat inBatches() {
        return new Seat(source, Style.BATCH, settings);
    }

    public Seat withSafeBreak() {
        return new Seat(source, Style.SAFE_BREAK, settings);
    }

    public Seat inNewGroup() {
        return with("group.id", "bench-" + UUID.randomUUID());
    }

    public String group() {
        return settings.get("group.id");
    }
}
