package io.github.kafkawatchdog.sample;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;

/** One application and broker for all tests, with a smaller incident: a poll of 3.6 s against an interval of 2 s. */
@Retention(RetentionPolicy.RUNTIME)
@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"sample.instances=2", "sample.interval=2s", "sample.orders=" + SampleTest.ORDERS})
public @interface SampleTest {

    int ORDERS = 360;
}
