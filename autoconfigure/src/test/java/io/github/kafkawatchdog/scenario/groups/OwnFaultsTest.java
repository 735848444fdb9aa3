package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.distribution.DistributionStatisticConfig;
import io.micrometer.core.instrument.distribution.pause.PauseDetector;
import io.micrometer.core.instrument.noop.NoopCounter;
import io.micrometer.core.instrument.noop.NoopTimer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.context.PayloadApplicationEvent;

/** Whatever the watchdog reports to may throw or hang, and the group still works through cuts and rebalances. */
@SideBySide
class OwnFaultsTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    final AtomicInteger faults = new AtomicInteger();

    @Test
    void metersThatThrowWhenUpdated() {
        survives(service -> service.bean(new BrokenRegistry()));
    }

    @Test
    void metersThatCannotBeRegistered() {
        survives(service -> service.bean(new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                failIfWatchdogs(id);
                return id;
            }
        }));
    }

    @Test
    void anEventListenerThatThrows() {
        survives(service -> onEvent(service, this::fail));
    }

    @Test
    void anEventListenerThatNeverReturns() {
        CompletableFuture<Void> testOver = new CompletableFuture<>();
        try {
            survives(service -> onEvent(service, () -> {
                faults.incrementAndGet();
                testOver.join();
            }));
        } finally {
            testOver.complete(null);
        }
    }

    @Test
    void aLogAppenderThatThrows() {
        AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent line) {
                if (line.getFormattedMessage().contains(scenario.group())) {
                    fail();
                }
            }
        };
        appender.start();
        Logger log = (Logger) LoggerFactory.getLogger("io.github.kafkawatchdog");
        log.addAppender(appender);
        try {
            survives(service -> service);
        } finally {
            log.detachAppender(appender);
        }
    }

    private void survives(UnaryOperator<ServiceBuilder> fault) {
        scenario.topic().send(1600);
        Work work = new Work(scenario, 20);
        Service faulty = fault.apply(scenario.service()).onRecord(work).start();
        // Past the point at which an unprotected member is evicted.
        Work.awaitShareOf(faulty, 220);
        Work.awaitShareOf(scenario.service().onRecord(work).start(), 10);
        faulty.close();

        work.finish().assertClean();
        assertThat(faults).hasPositiveValue();
        assertThat(scenario.members()).isOne();
    }

    private static ServiceBuilder onEvent(ServiceBuilder service, Runnable listener) {
        return service.context(context -> context.addApplicationListener(event -> {
            if (event instanceof PayloadApplicationEvent<?> it && it.getPayload() instanceof WatchdogEvent) {
                listener.run();
            }
        }));
    }

    private void failIfWatchdogs(Meter.Id id) {
        if (id.getName().startsWith("kafka.watchdog")) {
            fail();
        }
    }

    /** An error, since Logback itself catches exceptions. */
    private void fail() {
        faults.incrementAndGet();
        throw new NoClassDefFoundError("a broken reporter");
    }

    private final class BrokenRegistry extends SimpleMeterRegistry {

        @Override
        protected Counter newCounter(Meter.Id id) {
            return new NoopCounter(id) {
                @Override
                public void increment(double amount) {
                    failIfWatchdogs(id);
                }
            };
        }

        @Override
        protected Timer newTimer(Meter.Id id, DistributionStatisticConfig statistics, PauseDetector pauses) {
            return new NoopTimer(id) {
                @Override
                public void record(long amount, TimeUnit unit) {
                    failIfWatchdogs(id);
                }
            };
        }
    }
}
