package io.github.kafkawatchdog.testkit;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.boot.Banner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.context.logging.LoggingApplicationListener;
import org.springframework.util.ClassUtils;

/** A Spring Boot application with no more auto-configuration than listeners, health, meters and the watchdog need. */
@EnableAutoConfiguration
final class TestApplication {

    /** By simple name, since the packages differ between Boot 3 and 4. */
    private static final Pattern NEEDED =
            Pattern.compile("(Kafka|Ssl|PropertyPlaceholder|ConfigurationProperties|Lifecycle"
                    + "|ApplicationAvailability|Endpoint|HealthEndpoint|HealthContributor|HealthContributorRegistry"
                    + "|Metrics|CompositeMeterRegistry|PrometheusMetricsExport)AutoConfiguration");

    private static final String UNNEEDED = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(name -> !name.startsWith("io.github.kafkawatchdog."))
            .filter(name -> !NEEDED.matcher(ClassUtils.getShortName(name)).matches())
            .collect(Collectors.joining(","));

    static SpringApplication create(boolean web) {
        SpringApplication application = new SpringApplication(TestApplication.class);
        application.setWebApplicationType(web ? WebApplicationType.SERVLET : WebApplicationType.NONE);
        application.setBannerMode(Banner.Mode.OFF);
        application.setLogStartupInfo(false);
        application.setRegisterShutdownHook(false);
        // Boot would reset logging for the whole JVM, under the scenarios that run beside this one.
        application.setListeners(application.getListeners().stream()
                .filter(listener -> !(listener instanceof LoggingApplicationListener))
                .toList());
        return application;
    }

    static Map<String, Object> withDefaults(Map<String, Object> properties, boolean web) {
        Map<String, Object> all = new HashMap<>(properties);
        if (!web) {
            all.putIfAbsent("spring.autoconfigure.exclude", UNNEEDED);
        }
        return all;
    }
}
