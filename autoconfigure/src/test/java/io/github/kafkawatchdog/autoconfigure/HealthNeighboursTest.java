package io.github.kafkawatchdog.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.kafkawatchdog.internal.health.Reports;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.testkit.Logs;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.description.modifier.TypeManifestation;
import net.bytebuddy.description.modifier.Visibility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;

/**
 * What other libraries make of the watchdog's health, with Spring Cloud's own classes for Eureka and Consul.
 *
 * <p>Their jars stay off the class path, where they would make every other test's application look for a registry.
 * They are called by expressions, since their signatures differ between Boot 3 and 4.
 */
class HealthNeighboursTest {

    private static final String EUREKA_HANDLER = "netflix.eureka.EurekaHealthCheckHandler";
    private static final String CONSUL_PROVIDER = "consul.serviceregistry.ActuatorHealthApplicationStatusProvider";
    private static final String EUREKA = "@eureka.getStatus(null).name()";
    private static final String CONSUL = "@consul.currentStatus().name()";
    private static final String OVERALL = "@healthEndpoint.health().status";

    /** Never closed: that would also close the parent's jars that it has read, which tests running beside it share. */
    private final URLClassLoader springCloud = springCloudJars();

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurationsByName.watchdog())
            .withConfiguration(AutoConfigurationsByName.health())
            .withClassLoader(springCloud)
            .withInitializer(context -> {
                declare(context, "eureka", springCloudClass(EUREKA_HANDLER));
                declare(context, "heartbeat", springCloudClass("consul.discovery.HeartbeatProperties"));
                declare(context, "consul", springCloudClass(CONSUL_PROVIDER));
            });

    HealthNeighboursTest() throws IOException {}

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void overallHealthIsBootsOwnConstant(boolean enabled) {
        runner.withPropertyValues("kafka.watchdog.enabled=" + enabled).run(context -> {
            assertThat(evaluate(context, OVERALL)).isSameAs(evaluate(context, OVERALL + ".UP"));
            assertThat(evaluate(context, CONSUL)).isEqualTo("PASSING");
        });
    }

    @ParameterizedTest
    @CsvSource({"UP, UP, PASSING", "DEGRADED, UP, PASSING", "DOWN, DOWN, CRITICAL"})
    void onlyDownTakesTheInstanceOutOfService(Condition condition, String eureka, String consul) {
        withAConsumer(condition).run(context -> {
            assertThat(evaluate(context, EUREKA)).isEqualTo(eureka);
            assertThat(evaluate(context, CONSUL)).isEqualTo(consul);
            assertThat(evaluate(context, OVERALL + ".code")).isEqualTo(condition.name());
        });
    }

    @Test
    void theSameGoesForTheHealthGroupThatConsulIsGiven() {
        withAConsumer(Condition.DEGRADED)
                .withPropertyValues("management.endpoint.health.group.mine.include=kafkaWatchdog")
                .run(context -> {
                    evaluate(context, "@heartbeat.setActuatorHealthGroup('mine')");

                    assertThat(evaluate(context, CONSUL)).isEqualTo("PASSING");
                    assertThat(evaluate(context, "@healthEndpoint.healthForPath('mine').status.code"))
                            .isEqualTo("DEGRADED");
                });
    }

    @Test
    void anotherIndicatorStillTakesADegradedInstanceOutOfService() {
        withAConsumer(Condition.DEGRADED)
                .withConfiguration(AutoConfigurationsByName.matching(".*\\.DiskSpaceHealthContributor.*"))
                .withPropertyValues("management.health.diskspace.threshold=100000TB")
                .run(context -> {
                    assertThat(evaluate(context, EUREKA)).isEqualTo("DOWN");
                    assertThat(evaluate(context, CONSUL)).isEqualTo("CRITICAL");
                });
    }

    @Test
    void aFinalSubclassThatCannotBeProxiedDrawsAWarning() {
        Class<?> subclass = new ByteBuddy()
                .subclass(springCloudClass(EUREKA_HANDLER))
                .modifiers(Visibility.PUBLIC, TypeManifestation.FINAL)
                .make()
                .load(springCloud)
                .getLoaded();

        withAConsumer(Condition.DEGRADED)
                .withInitializer(context -> declare(context, "finalHandler", subclass))
                .run(context -> {
                    assertThat(evaluate(context, "@finalHandler.getStatus(null).name()"))
                            .isEqualTo("UNKNOWN");
                    assertThat(Logs.containing("bean=finalHandler"))
                            .singleElement()
                            .asString()
                            .contains("WARN", "kafka.watchdog.worst-status=UP");
                });
    }

    private ApplicationContextRunner withAConsumer(Condition condition) {
        ConsumerRegistry registry = mock(ConsumerRegistry.class);
        when(registry.settingsByListener()).thenReturn(new SettingsByListener(SettingsBlock.NONE, Map.of()));
        when(registry.reports()).thenReturn(List.of(Reports.of("orders", condition)));
        return runner.withBean(ConsumerRegistry.class, () -> registry);
    }

    private Class<?> springCloudClass(String name) {
        return ClassUtils.resolveClassName("org.springframework.cloud." + name, springCloud);
    }

    private static void declare(ApplicationContext context, String name, Class<?> type) {
        RootBeanDefinition bean = new RootBeanDefinition(type);
        bean.setAutowireMode(AbstractBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        ((BeanDefinitionRegistry) context).registerBeanDefinition(name, bean);
    }

    private static Object evaluate(ApplicationContext context, String expression) {
        StandardEvaluationContext beans = new StandardEvaluationContext();
        beans.setBeanResolver(new BeanFactoryResolver(context));
        return new SpelExpressionParser().parseExpression(expression).getValue(beans);
    }

    /** The build copies them there, in the versions that go with each Boot line. */
    private static URLClassLoader springCloudJars() throws IOException {
        Path folder = Path.of(
                "target/spring-cloud-for-boot" + SpringBootVersion.getVersion().charAt(0));
        List<URL> jars = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path jar : files) {
                jars.add(jar.toUri().toURL());
            }
        }
        return new URLClassLoader(jars.toArray(URL[]::new), HealthNeighboursTest.class.getClassLoader());
    }
}
