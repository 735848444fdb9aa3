package io.github.kafkawatchdog.sample;

import io.github.kafkawatchdog.sample.live.LiveMode;
import io.github.kafkawatchdog.sample.replay.Replay;
import java.time.Clock;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Replays the incident and exits or, with the profile {@code live}, stays running. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(SampleProperties.class)
public class SampleApplication {

    public static void main(String[] args) throws InterruptedException {
        ConfigurableApplicationContext context = SpringApplication.run(SampleApplication.class, args);
        // Chosen here and not by a condition on a bean, which ahead-of-time processing would fix at build time.
        if (context.getBean(SampleProperties.class).live()) {
            startLiveMode(context);
        } else {
            replayAndClose(context);
        }
    }

    private static void replayAndClose(ConfigurableApplicationContext context) throws InterruptedException {
        try {
            context.getBean(Replay.class).play(System.out);
        } catch (RuntimeException e) {
            // Ctrl+C closes the context while the replay runs, which is not a failure.
            if (!context.isClosed()) {
                throw e;
            }
        } finally {
            context.close();
        }
    }

    private static void startLiveMode(ConfigurableApplicationContext context) {
        try {
            context.getBean(LiveMode.class).start();
        } catch (RuntimeException e) {
            context.close();
            throw e;
        }
        System.out.printf(
                "The live page is at http://localhost:%s/ until you press Ctrl+C.%n",
                context.getEnvironment().getProperty("local.server.port"));
    }

    @Bean
    Clock clock() {
        return Clock.systemUTC();
    }
}
