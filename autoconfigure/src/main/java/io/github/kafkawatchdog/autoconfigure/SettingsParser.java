package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.settings.Threshold;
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

/** Turns the typed settings into {@link SettingsByListener}, refusing nonsense and contradictions. */
final class SettingsParser {

    private static final String PREFIX = KafkaWatchdogProperties.PREFIX;
    static final List<String> KEYS = List.of(
            "enabled",
            "mode",
            "budget",
            "warn-at",
            "window",
            "keep-alive",
            "worst-status",
            "workers",
            "max-workers",
            "order",
            "rate",
            "outage",
            "max-delay");

    private SettingsParser() {}

    static SettingsByListener parse(KafkaWatchdogProperties properties) {
        List<@Nullable String> values = Arrays.asList(
                properties.enabled(),
                properties.mode(),
                properties.budget(),
                properties.warnAt(),
                properties.window(),
                properties.keepAlive(),
                properties.worstStatus(),
                properties.workers(),
                properties.maxWorkers(),
                properties.order(),
                properties.rate(),
                properties.outage(),
                properties.maxDelay());
        Map<String, RawSetting> global = new HashMap<>();
        for (int i = 0; i < KEYS.size(); i++) {
            put(global, PREFIX, KEYS.get(i), values.get(i));
        }
        SettingsBlock globalSettings = settings(global);
        checkBudgetFitsWarnAt(globalSettings, global);

        Map<String, String> names = new HashMap<>();
        Map<String, Map<String, RawSetting>> blocks = new LinkedHashMap<>();
        // Flat keys, so that a name may have dots. They come in the order of their sources, so the first one wins.
        properties.listeners().forEach((path, value) -> {
            ListenerKey override = ListenerKey.of(path);
            if (override != null) {
                String name =
                        names.computeIfAbsent(SettingsByListener.canonical(override.name), canonical -> override.name);
                put(
                        blocks.computeIfAbsent(name, it -> new HashMap<>()),
                        PREFIX + ".listeners." + override.name,
                        override.key,
                        value);
            }
        });
        Map<String, SettingsBlock> overrides = new HashMap<>();
        blocks.forEach((name, block) -> {
            overrides.put(name, settings(block));
            checkBudgetFitsWarnAt(settings(block).over(globalSettings), block);
        });
        return new SettingsByListener(globalSettings, overrides);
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

    private static boolean isKnown(String path) {
        String listeners = "listeners.";
        return path.regionMatches(true, 0, listeners, 0, listeners.length())
                ? ListenerKey.of(path.substring(listeners.length())) != null
                : path.equals("listeners") || keyOf(path) != null;
    }

    private static @Nullable String keyOf(String typed) {
        return KEYS.stream()
                .filter(key -> SettingsByListener.canonical(key).equals(SettingsByListener.canonical(typed)))
                .findAny()
                .orElse(null);
    }

    /** A blank value, as an unset variable leaves, counts as not set. */
    private static void put(Map<String, RawSetting> block, String prefix, String key, @Nullable String value) {
        if (value != null && !value.isBlank()) {
            block.putIfAbsent(key, new RawSetting(prefix + "." + key, value));
        }
    }

    private static SettingsBlock settings(Map<String, RawSetting> block) {
        return new SettingsBlock(
                read(block, "enabled", RawSetting::flag),
                read(block, "mode", RawSetting::observe),
                read(block, "budget", RawSetting::threshold),
                read(block, "warn-at", RawSetting::threshold),
                read(block, "window", RawSetting::duration),
                read(block, "keep-alive", RawSetting::durationOrOff),
                read(block, "worst-status", RawSetting::condition),
                read(block, "workers", RawSetting::workers),
                read(block, "max-workers", RawSetting::maxWorkers),
                read(block, "order", RawSetting::order),
                read(block, "rate", RawSetting::rate),
                read(block, "outage", RawSetting::durationOrNone),
                read(block, "max-delay", RawSetting::durationOrNone));
    }

    private static <T> @Nullable T read(Map<String, RawSetting> block, String key, Function<RawSetting, T> meaning) {
        RawSetting typed = block.get(key);
        return typed != null ? meaning.apply(typed) : null;
    }

    /** A share and a duration can only be compared for each consumer, when its interval is known. */
    private static void checkBudgetFitsWarnAt(SettingsBlock settings, Map<String, RawSetting> block) {
        Threshold budget = settings.budgetOrDefault();
        Threshold warnAt = settings.warnAtOrDefault();
        Duration any = Duration.ofDays(1);
        if (budget.getClass() != warnAt.getClass() || budget.of(any).compareTo(warnAt.of(any)) <= 0) {
            return;
        }
        String fix = "Raise warn-at or lower the budget: health should degrade only when a gap outlasts the budget.";
        RawSetting typedBudget = block.get("budget");
        RawSetting typedWarnAt = block.get("warn-at");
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

        /** An environment variable's {@code MAX_WORKERS} arrives as two elements, so the last two are tried first. */
        static @Nullable ListenerKey of(String path) {
            int last = path.lastIndexOf('.');
            for (int dot : new int[] {path.lastIndexOf('.', last - 1), last}) {
                String key = dot > 0 ? keyOf(path.substring(dot + 1)) : null;
                if (key != null) {
                    return new ListenerKey(path.substring(0, dot), key);
                }
            }
            return null;
        }
    }
}
