package io.github.kafkawatchdog.sample;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.test.context.ConfigDataApplicationContextInitializer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class SamplePropertiesTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sample.instances=7     | sample.instances must be from 2 to 6, but is 7
            sample.latency=2s      | sample.latency must be from 0 to 1000 ms, but is 2000 ms
            sample.interval=4      | sample.interval must be from 1000 to 3600000 ms, but is 4 ms
            sample.slow-latency=2s | sample.slow-latency must be from 0 to 1000 ms, but is 2000 ms
            sample.rate=-1         | sample.rate must be from 0 to 10000, but is -1
            """)
    void aValueOutOfRangeStopsTheStart(String setting, String message) {
        new ApplicationContextRunner()
                .withInitializer(new ConfigDataApplicationContextInitializer())
                .withUserConfiguration(Binding.class)
                .withPropertyValues(setting)
                .run(context -> assertThat(context).getFailure().hasRootCauseMessage(message));
    }

    @EnableConfigurationProperties(SampleProperties.class)
    static class Binding {}
}
