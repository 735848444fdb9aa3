package io.github.kafkawatchdog;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaCall.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.core.domain.properties.HasOwner.Predicates.With.owner;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    /** Besides {@code settings} and {@code support}. No row that dispatches or commits names one that monitors. */
    @ParameterizedTest
    @CsvSource({
        "client,",
        "offsets, client",
        "dispatch, client offsets",
        "keepalive, client offsets",
        "workers.limit, client",
        "workers, client offsets",
        "proxy, client offsets dispatch keepalive workers",
        "membership, client",
        "monitor, client membership",
        "diagnosis, client monitor",
        "registry, client proxy workers monitor diagnosis",
        "container, client dispatch proxy workers monitor registry",
        "health, registry",
        "meters, client monitor registry"
    })
    void aPackageImportsOnlyWhatItsRowNames(String name, String imports) {
        String[] allowed = Stream.of((name + " settings support " + Objects.toString(imports, ""))
                        .trim()
                        .split(" "))
                .map(it -> "..internal." + it + "..")
                .toArray(String[]::new);
        noClasses()
                .that()
                .resideInAPackage("..internal." + name + "..")
                .should()
                .dependOnClassesThat(
                        resideInAPackage("..kafkawatchdog.internal..").and(not(resideInAnyPackage(allowed))))
                .check(PRODUCT);
    }

    @Test
    void monitoringIsToldAndNeverAsked() {
        assertThat(ConsumerObserver.class.getMethods()).allMatch(method -> method.getReturnType() == void.class);
    }

    @Test
    void onlyTheOffsetsPackageCommitsOnAClient() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.offsets..")
                .should()
                .callMethodWhere(
                        target(owner(assignableTo(Consumer.class))).and(target(nameMatching("commit(Sync|Async)"))))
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
