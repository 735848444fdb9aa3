package io.github.kafkawatchdog.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.util.ClassUtils;

/** Picks auto-configurations by name, since their packages differ between Boot 3 and 4. */
final class AutoConfigurationsByName {

    private AutoConfigurationsByName() {}

    static AutoConfigurations watchdog() {
        return matching("io\\.github\\.kafkawatchdog\\..*");
    }

    static AutoConfigurations health() {
        return matching(".*\\.(Endpoint|HealthEndpoint|HealthContributor|HealthContributorRegistry)AutoConfiguration");
    }

    static AutoConfigurations matching(String pattern) {
        return AutoConfigurations.of(ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.matches(pattern))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .toArray(Class<?>[]::new));
    }
}
