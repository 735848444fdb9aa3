package io.github.kafkawatchdog.autoconfigure;

import static io.github.kafkawatchdog.internal.settings.SettingsByListener.canonical;

import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out which setting someone meant by a property or an environment variable that is none. */
final class SettingNames {

    static final String LISTENERS = "listeners";

    private static final Pattern SEPARATOR = Pattern.compile("[._\\[\\]-]+");

    /** Boot's own properties that have the watchdog's name in them: its loggers, meters, indicator and endpoint. */
    private static final Pattern BOOTS_OWN =
            Pattern.compile("logging.*|management(metrics|observations).*|management(health|endpoint).*enabled");

    private SettingNames() {}

    /** For a name with any prefix, such as {@code spring.kafka.watchdog.mode}. Null if it is not about the watchdog. */
    static @Nullable String meantBy(String name) {
        if (BOOTS_OWN.matcher(canonical(name)).matches()) {
            return null;
        }
        for (Matcher separator = SEPARATOR.matcher(name); separator.find(); ) {
            if (namesTheWatchdog(canonical(name.substring(0, separator.start())))) {
                String meant = meantByKey(name.substring(separator.end()), false);
                if (meant != null) {
                    return meant;
                }
            }
        }
        return null;
    }

    /** For a name under {@code kafka.watchdog}, where any element before a setting must be a listener's id. */
    static @Nullable String meantByOwn(String name) {
        return meantByKey(name.substring(KafkaWatchdogProperties.PREFIX.length() + 1), true);
    }

    private static boolean namesTheWatchdog(String prefix) {
        String bare = prefix.replaceFirst("^spring", "");
        return bare.equals("watchdog")
                || (bare.contains("kafka") && bare.endsWith("watchdog"))
                || edits(bare, "kafkawatchdog") <= 2;
    }

    private static @Nullable String meantByKey(String key, boolean listenersMayBeLeftOut) {
        String global = closestSetting(key);
        if (global != null) {
            return KafkaWatchdogProperties.PREFIX + "." + global;
        }
        String[] firstAndRest = SEPARATOR.split(key, 2);
        boolean underListeners = firstAndRest.length == 2 && edits(firstAndRest[0], LISTENERS) <= 2;
        if (!underListeners && !listenersMayBeLeftOut) {
            return null;
        }
        String override = override(underListeners ? firstAndRest[1] : key);
        return override != null ? KafkaWatchdogProperties.PREFIX + "." + LISTENERS + "." + override : null;
    }

    /** Takes a listener's id followed by a setting, or a setting whose id was forgotten. */
    private static @Nullable String override(String key) {
        String best = null;
        int fewestEdits = Integer.MAX_VALUE;
        // The id and the setting may both have separators in them.
        for (Matcher separator = SEPARATOR.matcher(key); separator.find(); ) {
            String rest = key.substring(separator.end());
            String setting = closestSetting(rest);
            if (setting != null && edits(rest, setting) < fewestEdits) {
                fewestEdits = edits(rest, setting);
                best = key.substring(0, separator.start()) + "." + setting;
            }
        }
        String alone = closestSetting(key);
        return best == null && alone != null ? "<listener id>." + alone : best;
    }

    private static @Nullable String closestSetting(String typed) {
        return SettingsParser.KEYS.stream()
                .filter(setting -> edits(typed, setting) <= (setting.length() > 6 ? 2 : 1))
                .min(Comparator.comparingInt(setting -> edits(typed, setting)))
                .orElse(null);
    }

    /** How many letters must be added, removed, replaced or swapped with the next to make one word of the other. */
    private static int edits(String typed, String right) {
        String a = canonical(typed);
        String b = canonical(right);
        int[][] cost = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[a.length()][b.length()];
    }
}
