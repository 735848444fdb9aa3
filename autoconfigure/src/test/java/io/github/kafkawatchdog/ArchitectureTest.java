package io.github.kafkawatchdog;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

/** Imports run one way, as {@code docs/architecture.md} draws it. */
class ArchitectureTest {

    private static final String[] ADAPTERS = {
        "..internal.container..", "..internal.meters..", "..internal.health..", "..kafkawatchdog.autoconfigure.."
    };

    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/"))
            .importPackages("io.github.kafkawatchdog");

    @Test
    void theCoreKnowsNothingOfSpringMicrometerOrTheAdapters() {
        noClasses()
                .that()
                .resideOutsideOfPackages(ADAPTERS)
                .and()
                .resideOutsideOfPackage("io.github.kafkawatchdog")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "io.micrometer..")
                .orShould()
                .dependOnClassesThat()
                .resideInAnyPackage(ADAPTERS)
                .check(PRODUCT);
    }

    @Test
    void eventsAndReportsExposeNothingInternal() {
        noClasses()
                .that()
                .resideInAnyPackage("..kafkawatchdog.event..", "..kafkawatchdog.report..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("..kafkawatchdog.internal..")
                .check(PRODUCT);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.github.kafkawatchdog.(**)")
                .should()
                .beFreeOfCycles()
                .check(PRODUCT);
    }

    @Test
    void onlyKafkasPublicApiIsUsed() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.kafka..internals..")
                .check(PRODUCT);
    }
}
