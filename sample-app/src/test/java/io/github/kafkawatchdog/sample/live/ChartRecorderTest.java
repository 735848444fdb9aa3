package io.github.kafkawatchdog.sample.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.github.kafkawatchdog.sample.cluster.GroupSnapshot;
import io.github.kafkawatchdog.sample.deployment.Audit;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ChartRecorderTest {

    @Test
    void anOldAnswerFromTheBrokerIsNotShown() {
        Audit audit = new Audit(new GroupSnapshot(false, Map.of(), List.of()), 0);
        Deployment deployment = mock(Deployment.class);
        when(deployment.audit()).thenReturn(audit);
        Clock clock = mock(Clock.class);
        ChartRecorder recorder = new ChartRecorder(deployment, mock(HealthReader.class), clock);
        recorder.askBroker();

        when(clock.millis()).thenReturn(ChartRecorder.MAX_AUDIT_AGE.toMillis());
        assertThat(recorder.recentAudit()).isSameAs(audit);

        when(clock.millis()).thenReturn(ChartRecorder.MAX_AUDIT_AGE.toMillis() + 1);
        assertThat(recorder.recentAudit()).isNull();
    }
}
