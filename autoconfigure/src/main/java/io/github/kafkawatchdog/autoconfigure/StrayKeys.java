package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Finds the properties and environment variables that were meant for the watchdog and have no effect. */
final class StrayKeys {

    private static final String PREFIX = KafkaWatchdogProperties.PREFIX;
    private static final ConfigurationPropertyName OVERRIDES =
            ConfigurationPropertyName.of(PREFIX + "." + SettingNames.LISTENERS);

    private StrayKeys() {}

    /** Returns a warning for each, by its name. Values are left out, since a stray key may hold anything. */
    static Map<String, String> in(ConfigurableEnvironment environment) {
        Map<String, String> warnings = new LinkedHashMap<>();
        List<String> unknown = SettingsParser.unknownKeys(environment);
        unknown.forEach(key -> warnings.put(key, noSuchSetting(SettingNames.meantByOwn(key))));
        for (PropertySource<?> source : environment.getPropertySources()) {
            if (source instanceof EnumerablePropertySource<?> enumerable) {
                for (String name : enumerable.getPropertyNames()) {
                    String meant = SettingNames.meantBy(name);
                    if (meant != null
                            && !isAmong(unknown, name)
                            && !isRead(name, meant, source)
                            && !isPassedOn(name, meant, environment)) {
                        warnings.putIfAbsent(name, misplaced(meant, source));
                    }
                }
            }
        }
        return warnings;
    }

    private static boolean isAmong(List<String> keys, String name) {
        return keys.stream().map(SettingsByListener::canonical).anyMatch(SettingsByListener.canonical(name)::equals);
    }

    /** Whether the name is one of the spellings that Boot binds to the setting. */
    private static boolean isRead(String name, String meant, PropertySource<?> source) {
        boolean variable = source instanceof SystemEnvironmentPropertySource;
        if (OVERRIDES.isAncestorOf(ConfigurationPropertyName.adapt(name, variable ? '_' : '.'))) {
            return true;
        }
        ConfigurationPropertySource asBound = ConfigurationPropertySource.from(source);
        return asBound != null
                && SettingsByListener.canonical(name).equals(SettingsByListener.canonical(meant))
                && asBound.getConfigurationProperty(ConfigurationPropertyName.adapt(meant, '.')) != null;
    }

    /** Whether the setting has this very value anyway, as with {@code kafka.watchdog.mode=${WATCHDOG_MODE}}. */
    private static boolean isPassedOn(String name, String meant, ConfigurableEnvironment environment) {
        String inForce = environment.resolvePlaceholders("${" + meant + ":}");
        return !inForce.isEmpty() && inForce.equals(environment.resolvePlaceholders("${" + name + ":}"));
    }

    private static String noSuchSetting(@Nullable String meant) {
        return "No such setting, so it has no effect. "
                + (meant != null ? "Did you mean " + meant + "? " : "")
                + "The settings are %s and %s, as in %s.<listener id>.mode."
                        .formatted(String.join(", ", SettingsParser.KEYS), SettingNames.LISTENERS, OVERRIDES);
    }

    private static String misplaced(String meant, PropertySource<?> source) {
        String variable = meant.toUpperCase(Locale.ROOT).replaceAll("[.-]", "_");
        return "Kafka Watchdog does not read this key, so it has no effect. Write "
                + (source instanceof SystemEnvironmentPropertySource ? variable + " (" + meant + ")" : meant)
                + " instead.";
    }
}
