package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringBootVersion;
import org.springframework.core.io.support.PropertiesLoaderUtils;

/** Stops start-up on a Boot or client that is too old, and warns of a major version that came after this one. */
final class Versions {

    static final String CLIENT_VERSION_FILE = "kafka/kafka-version.properties";

    private static final Pattern VERSION = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})\\b.*?(-ccs|-ce)?");

    /** Confluent's 7.9 is Kafka's 3.9. */
    private static final int CONFLUENT_OFFSET = 4;

    private static final int OLDEST_MAJOR = 3;
    private static final int NEWEST_MAJOR = 4;

    private Versions() {}

    static void check() {
        check(SpringBootVersion.getVersion(), clientVersion());
    }

    static void check(@Nullable String boot, @Nullable String client) {
        require("Spring Boot", boot, 5);
        require("kafka-clients", client, 9);
    }

    static @Nullable String clientVersion() {
        try {
            return PropertiesLoaderUtils.loadAllProperties(CLIENT_VERSION_FILE, Consumer.class.getClassLoader())
                    .getProperty("version");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A version that cannot be read passes: repackaging often loses it. */
    private static void require(String library, @Nullable String version, int oldestMinor) {
        Matcher parts = VERSION.matcher(String.valueOf(version).strip());
        if (!parts.matches()) {
            return;
        }
        int major = Integer.parseInt(parts.group(1)) - (parts.group(3) != null ? CONFLUENT_OFFSET : 0);
        int minor = Integer.parseInt(parts.group(2));
        String supported = "Kafka Watchdog supports %s %d.%d to %d.x, and this application has %s."
                .formatted(library, OLDEST_MAJOR, oldestMinor, NEWEST_MAJOR, version);
        String wayOut = ", or set kafka.watchdog.enabled=false.";
        if (major < OLDEST_MAJOR || (major == OLDEST_MAJOR && minor < oldestMinor)) {
            throw new InvalidSettingException(supported, "Upgrade " + library + wayOut);
        } else if (major > NEWEST_MAJOR) {
            WatchdogLog.warn(library, supported + " Upgrade the watchdog" + wayOut);
        }
    }
}
