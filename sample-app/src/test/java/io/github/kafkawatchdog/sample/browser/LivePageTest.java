package io.github.kafkawatchdog.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.kafkawatchdog.sample.live.LiveMode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.context.ActiveProfiles;

/** Plays the whole story with the page's own buttons, and leaves a screenshot in {@code target/live-page.png}. */
@SpringBootTest(webEnvironment = WebEnvironment.RANDOM_PORT, properties = "sample.strategy=observed")
@ActiveProfiles("live")
class LivePageTest {

    @Autowired
    LiveMode live;

    @LocalServerPort
    int port;

    private ChromeDriver browser;

    @BeforeEach
    void open() {
        browser = Chromium.start();
        live.open();
        resize(1360, 1.5);
        browser.get("http://localhost:" + port + "/");
    }

    @AfterEach
    void close() throws InterruptedException {
        browser.quit();
        live.close();
    }

    @Test
    void theStoryShowsOnThePage() throws IOException {
        until(() -> assertThat(texts("#partitions [data-owner]")).contains("instance-1", "instance-2", "instance-3"));
        until(() -> assertThat(texts(".badge")).containsExactly("UP", "UP", "UP", "UP"));
        until(() -> assertThat(number("#handled")).isGreaterThan(400));

        aSlowDownstreamEvictsTheObserved();
        protectionStopsTheEvictionsButNotTheAlarm();
        stagingClearsTheLag();
        Files.write(Path.of("target", "live-page.png"), browser.getScreenshotAs(OutputType.BYTES));

        instancesComeAndGo();
        aHungCallTakesHealthDownAndBack();

        resize(400, 1);
        until(() -> assertThat(browser.executeScript("return document.documentElement.scrollWidth <= innerWidth"))
                .isEqualTo(true));
        // Script errors land here, and so does any outside asset, which the page's policy blocks.
        assertThat(browser.manage().logs().get("browser").getAll()).isEmpty();
    }

    private void aSlowDownstreamEvictsTheObserved() {
        choose("#latency [value='150']");
        until(() -> assertThat(texts("#departures code")).contains("poll-timeout"));
        until(() -> assertThat(number("#repeated")).isPositive());
        assertThat(texts("#health")).containsExactly("DEGRADED");
        assertThat(texts("#lanes .mark.evicted")).contains("poll-timeout");
    }

    private void protectionStopsTheEvictionsButNotTheAlarm() {
        choose("#strategy [value=protected]");
        // The page may not show the last of the observed instances' evictions yet.
        Object evictions =
                browser.executeScript("return fetch('state').then(r => r.json()).then(s => s.count.evictions)");
        until(() -> assertThat(texts(".problems")).containsOnly("falling-behind"));
        assertThat(texts("#health")).containsExactly("DEGRADED");
        assertThat(texts("#evictions")).containsExactly(evictions.toString());
        assertThat(texts("#lanes .line.gap")).hasSizeGreaterThanOrEqualTo(3);
    }

    private void stagingClearsTheLag() {
        choose("#strategy [value=staged]");
        until(() -> assertThat(number("#staged")).isGreaterThan(100));
        until(() -> assertThat(number("#lag")).isLessThan(30));
        until(() -> assertThat(number("#staged")).isLessThan(100));
        assertThat(texts("#strategy-strip text")).endsWith("protected", "staged");
        until(() -> assertThat(texts("#health")).containsExactly("UP"));
    }

    private void instancesComeAndGo() {
        click("#add");
        until(() -> assertThat(texts("#partitions [data-owner]")).contains("instance-4"));
        assertThat(texts("#lanes h3")).hasSize(4);
        click("#remove");
        until(() -> assertThat(texts("#lanes h3")).hasSize(3));
        until(() -> assertThat(texts("#departures li").get(0)).startsWith("instance-4graceful"));
    }

    private void aHungCallTakesHealthDownAndBack() {
        choose("#latency [value='20']");
        choose("#strategy [value=protected]");
        until(() -> assertThat(number("#staged")).isZero());
        click("#hang [value='6']");
        for (String health : List.of("DEGRADED", "DOWN", "UP")) {
            until(() -> assertThat(texts("#health")).containsExactly(health));
        }
        assertThat(texts("#departures code").get(0)).isEqualTo("poll-timeout");
    }

    private void choose(String button) {
        click(button);
        until(() -> assertThat(texts(button + "[aria-pressed=true]:not([aria-busy])"))
                .hasSize(1));
    }

    private void click(String button) {
        browser.findElement(By.cssSelector(button)).click();
    }

    /** Read in one script, because the page replaces its elements as it refreshes. */
    @SuppressWarnings("unchecked")
    private List<String> texts(String selector) {
        return (List<String>) browser.executeScript(
                "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector);
    }

    private int number(String selector) {
        return Integer.parseInt(texts(selector).get(0).replace(",", ""));
    }

    private void resize(int width, double scale) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", 820, "deviceScaleFactor", scale, "mobile", false));
    }

    private static void until(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(90)).untilAsserted(assertion);
    }
}
