package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.settings.Threshold;
import io.github.kafkawatchdog.internal.settings.Tuning;
import io.github.kafkawatchdog.internal.settings.Tunings;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Turns the typed settings into {@link Tunings}, refusing nonsense and contradictions. */
final class TuningsParser {

    private static final String PREFIX = KafkaWatchdogProperties.PREFIX;
    private static final List<String> KEYS =
            List.of("enabled", "mode", "budget", "warn-at", "window", "keep-alive", "worst-status");

    private TuningsParser() {}

    static Tunings parse(KafkaWatchdogProperties properties) {
        List<@Nullable String> values = Arrays.asList(
                properties.enabled(),
                properties.mode(),
                properties.budget(),
                properties.warnAt(),
                properties.window(),
                properties.keepAlive(),
                properties.worstStatus());
        Map<String, Typed> global = new HashMap<>();
        for (int i = 0; i < KEYS.size(); i++) {
            put(global, PREFIX, KEYS.get(i), values.get(i));
        }
        Tuning globalTuning = tuning(global);
        checkOrder(globalTuning, global);

        Map<String, String> names = new HashMap<>();
        Map<String, Map<String, Typed>> blocks = new LinkedHashMap<>();
        // Flat keys, so that a name may have dots. They come in the order of their sources, so the first one wins.
        properties.listeners().forEach((path, value) -> {
            ListenerKey override = ListenerKey.of(path);
            if (override != null) {
                String name = names.computeIfAbsent(Tunings.canonical(override.name), canonical -> override.name);
                put(
                        blocks.computeIfAbsent(name, it -> new HashMap<>()),
                        PREFIX + ".listeners." + override.name,
                        override.key,
                        value);
            }
        });
        Map<String, Tuning> overrides = new HashMap<>();
        blocks.forEach((name, block) -> {
            overrides.put(name, tuning(block));
            checkOrder(tuning(block).over(globalTuning), block);
        });
        return new Tunings(globalTuning, overrides);
    }

    /** Returns the properties under the prefix that are no setting. */
    static List<String> unknownKeys(Environment environment) {
        return Binder.get(environment)
                .bind(PREFIX, Bindable.mapOf(String.class, String.class))
                .orElse(Map.of())
                .keySet()
                .stream()
                .filter(path -> !isKnown(path))
                .map(path -> PREFIX + "." + path)
                .toList();
    }

    static String keys() {
        return String.join(", ", KEYS);
    }

    private static boolean isKnown(String path) {
        String listeners = "listeners.";
        return path.regionMatches(true, 0, listeners, 0, listeners.length())
                ? ListenerKey.of(path.substring(listeners.length())) != null
                : path.equals("listeners") || keyOf(path) != null;
    }

    private static @Nullable String keyOf(String typed) {
        return KEYS.stream()
                .filter(key -> Tunings.canonical(key).equals(Tunings.canonical(typed)))
                .findAny()
                .orElse(null);
    }

    /** A blank value, as an unset variable leaves, counts as not set. */
    private static void put(Map<String, Typed> block, String prefix, String key, @Nullable String value) {
        if (value != null && !value.isBlank()) {
            block.putIfAbsent(key, new Typed(prefix + "." + key, value));
        }
    }

    private static Tuning tuning(Map<String, Typed> block) {
        return new Tuning(
                read(block, "enabled", Typed::flag),
                read(block, "mode", Typed::observe),
                read(block, "budget", Typed::threshold),
                read(block, "warn-at", Typed::threshold),
                read(block, "window", Typed::duration),
                read(block, "keep-alive", Typed::durationOrOff),
                read(block, "worst-status", Typed::condition));
    }

    private static <T> @Nullable T read(Map<String, Typed> block, String key, Function<Typed, T> meaning) {
        Typed typed = block.get(key);
        return typed != null ? meaning.apply(typed) : null;
    }

    /** A share and a duration can only be compared for each consumer, when its interval is known. */
    private static void checkOrder(Tuning tuning, Map<String, Typed> block) {
        Threshold budget = tuning.budgetOrDefault();
        Threshold warnAt = tuning.warnAtOrDefault();
        Duration any = Duration.ofDays(1);
        if (budget.getClass() != warnAt.getClass() || budget.of(any).compareTo(warnAt.of(any)) <= 0) {
            return;
        }
        String fix = "Raise warn-at or lower the budget: health should degrade only when a gap outlasts the budget.";
        Typed typedBudget = block.get("budget");
        Typed typedWarnAt = block.get("warn-at");
        if (typedWarnAt != null) {
            throw typedWarnAt.invalid(
                    "which is below "
                            + (typedBudget != null
                                    ? typedBudget.property() + " of '" + typedBudget.value() + "'"
                                    : "the budget of " + budget),
                    fix);
        }
        throw Objects.requireNonNull(typedBudget).invalid("which is above the warn-at of " + warnAt, fix);
    }

    /** A key under {@code listeners}, split into the listener's name and the setting. */
    private record ListenerKey(String name, String key) {

        /** An environment variable's {@code WARN_AT} arrives as two elements, so the last two are tried as well. */
        static @Nullable ListenerKey of(String path) {
            int last = path.lastIndexOf('.');
            for (int dot : new int[] {last, path.lastIndexOf('.', last - 1)}) {
                String key = dot > 0 ? keyOf(path.substring(dot + 1)) : null;
                if (key != null) {
                    return new ListenerKey(path.substring(0, dot), key);
                }
            }
            return null;
        }
    }
}
