package io.github.kafkawatchdog.internal.settings;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The global settings, and those for single listeners or groups. */
public final class SettingsByListener {

    private final SettingsBlock global;
    private final Map<String, SettingsBlock> overrides;

    /** Takes the overrides by name, as typed. No two names may have the same {@link #canonical} form. */
    public SettingsByListener(SettingsBlock global, Map<String, SettingsBlock> overrides) {
        this.global = global;
        this.overrides = Map.copyOf(overrides);
    }

    /** Keeps letters and digits only, in lower case, since an environment variable can spell no more. */
    public static String canonical(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\p{N}]", "");
    }

    /** Returns the id as it can be written in a property's name, which cannot have a # or a space. */
    public static String keyFor(String id) {
        return id.matches("[\\w-]+") ? id : canonical(id);
    }

    /** Returns the full name of one listener's setting. */
    public static String property(String listener, String setting) {
        return "kafka.watchdog.listeners." + keyFor(listener) + "." + setting;
    }

    public SettingsBlock of(String listener, String group) {
        return of(List.of(listener, group));
    }

    /** Merges the overrides for these listener and group ids, of which an earlier one wins, with the global settings. */
    public SettingsBlock of(List<String> names) {
        SettingsBlock merged = global;
        for (int i = names.size() - 1; i >= 0; i--) {
            merged = override(names.get(i)).over(merged);
        }
        return anyEnabled() ? merged : merged.withEnabled(false);
    }

    /** The global {@code enabled=false} is the one setting that no listener's own overrides. */
    public boolean anyEnabled() {
        return global.isEnabled();
    }

    /** Whether the global settings or any override ask for workers, a rate or an outage. */
    public boolean anyNeedsWorkers() {
        return anyEnabled()
                && (global.needsWorkers() || overrides.values().stream().anyMatch(SettingsBlock::needsWorkers));
    }

    /** Returns the overrides that match none of these listener and group ids. */
    public List<String> unmatchedBy(Collection<String> names) {
        Set<String> known = names.stream().map(SettingsByListener::canonical).collect(Collectors.toSet());
        return overrides.keySet().stream()
                .filter(name -> !known.contains(canonical(name)))
                .sorted()
                .toList();
    }

    private SettingsBlock override(String name) {
        String wanted = canonical(name);
        return overrides.entrySet().stream()
                .filter(entry -> canonical(entry.getKey()).equals(wanted))
                .map(Map.Entry::getValue)
                .findAny()
                .orElse(SettingsBlock.NONE);
    }
}
