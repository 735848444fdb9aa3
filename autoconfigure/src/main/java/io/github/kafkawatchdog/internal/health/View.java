package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Labelled;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Builds one JSON object as a plain map, which every JSON library writes alike and which needs no reflection. Fields
 * keep their order, and those whose value is null are left out.
 */
final class View {

    private final Map<String, Object> fields = new LinkedHashMap<>();

    static View of(ConsumerId id) {
        return new View()
                .with("listener", id.listener())
                .with("group", id.group())
                .with("client", id.client());
    }

    View with(String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
        return this;
    }

    View label(String name, Labelled constant) {
        return with(name, constant.label());
    }

    View text(String name, @Nullable Object value) {
        return with(name, value != null ? value.toString() : null);
    }

    View texts(String name, List<?> values) {
        return with(name, values.stream().map(Object::toString).toList());
    }

    View millis(String name, @Nullable Duration duration) {
        return with(name, duration != null ? duration.toMillis() : null);
    }

    /** Rounds to three decimals, which for milliseconds is a microsecond. */
    View decimal(String name, @Nullable Double value) {
        return with(name, value != null ? Math.round(value * 1000) / 1000.0 : null);
    }

    Map<String, Object> toMap() {
        return fields;
    }
}
