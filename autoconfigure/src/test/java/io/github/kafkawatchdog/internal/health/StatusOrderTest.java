package io.github.kafkawatchdog.internal.health;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.mock.env.MockEnvironment;

class StatusOrderTest {

    private static final String ORDER = "management.endpoint.health.status.order";
    private static final String GROUP_ORDER = "management.endpoint.health.group.ready.status.order";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "''|DOWN,OUT_OF_SERVICE,DEGRADED,UP,UNKNOWN",
                "fatal,down,up|fatal,down,DEGRADED,up",
                "down,up,degraded|down,up,degraded",
                "down|down,DEGRADED"
            })
    void degradedGoesBeforeUpUnlessTheUserHasPlacedIt(String given, String inForce) {
        assertThat(processed(ORDER, given).getProperty(ORDER)).isEqualTo(inForce);
    }

    @Test
    void aGroupsOwnOrderGetsItToo() {
        assertThat(processed(GROUP_ORDER, "down,up").getProperty(GROUP_ORDER)).isEqualTo("down,DEGRADED,up");
    }

    private static MockEnvironment processed(String name, String value) {
        MockEnvironment environment = new MockEnvironment().withProperty(name, value);
        new StatusOrder(environment).postProcessBeanFactory(new DefaultListableBeanFactory());
        return environment;
    }
}
