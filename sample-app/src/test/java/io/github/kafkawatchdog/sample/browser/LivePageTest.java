package io.github.kafkawatchdog.sample.browser;

import static io.github.kafkawatchdog.sample.browser.Browser.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.sample.live.LiveMode;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.context.ActiveProfiles;

/** Follows the page's own instructions on a real broker, and leaves a screenshot in {@code target/live-page.png}. */
@SpringBootTest(webEnvironment = WebEnvironment.RANDOM_PORT, properties = "sample.strategy=observed")
@ActiveProfiles("live")
class LivePageTest {

    /** Notes each value of Lost, and each difference between the evictions counted and listed, however brief. */
    private static final String CHECK_EVERY_REFRESH = """
            window.lostValues = new Set();
            window.miscounts = [];
            new MutationObserver(() => {
              lostValues.add(document.getElementById('lost').textContent);
              const counted = Number(document.getElementById('evictions').textContent);
              const listed = document.querySelectorAll('#departures code:not([data-cause=graceful])').length;
              if (counted !== listed) miscounts.push(`${counted} counted, ${listed} listed`);
            }).observe(document.body, { childList: true, subtree: true });""";

    @Autowired
    LiveMode live;

    @LocalServerPort
    int port;

    private Browser page;

    @BeforeEach
    void open() {
        page = new Browser();
        live.start();
        page.resize(1360, 1230, 1.5);
        page.open("http://localhost:" + port + "/");
    }

    @AfterEach
    void close() throws InterruptedException {
        page.close();
        live.stop();
    }

    @Test
    void autoFollowsTheCapacityAndWaitsOutAnOutageThatCostsStockGoodOrders() throws IOException {
        awaitStart();
        choose("#away [value=true]");
        until(() -> assertThat(page.number("#given-up")).isGreaterThan(10));
        choose("#away [value=false]");

        choose("#strategy [value=auto]");
        choose("#latency [value='300']");
        choose("#capacity [value='24']");
        until(() -> assertThat(page.number("#workers-limit")).isBetween(22, 48));
        choose("#capacity [value='6']");
        until(() -> assertThat(page.number("#workers-limit")).isBetween(3, 12));
        choose("#capacity [value='24']");
        until(() -> assertThat(page.number("#workers-limit")).isBetween(22, 48));

        choose("#away [value=true]");
        until(() -> assertThat(page.text("#problems")).contains("outage", "Every call fails"));
        int backlog = page.number("#lag");
        until(() -> assertThat(page.number("#lag")).isGreaterThan(backlog + 300));
        choose("#latency [value='150']");
        choose("#away [value=false]");
        until(() -> assertThat(page.text("#trend")).startsWith("draining"));
        until(() -> assertThat(page.text("#health")).isEqualTo("UP"));

        assertThat(page.text("#given-up-help")).matches("\\d+ under Observed\n0 under Auto");
        page.click("h1"); // Takes the pointer off the buttons.
        page.screenshot("live-page.png");
        assertNothingWasLostOrMiscounted();
    }

    private void awaitStart() {
        until(() ->
                assertThat(page.texts("#partitions [data-owner]")).contains("instance-1", "instance-2", "instance-3"));
        until(() -> assertThat(page.texts(".badge")).containsExactly("UP", "UP", "UP", "UP"));
        until(() -> assertThat(page.number("#handled")).isGreaterThan(400));
        page.run(CHECK_EVERY_REFRESH);
    }

    @Test
    void protectionStopsEvictionsAndWorkersDrainTheBacklog() {
        awaitStart();
        aSlowDownstreamEvictsObservedInstances();
        protectionStopsTheEvictionsButNotTheAlarm();
        workersDrainTheBacklog();

        aHungWorkerCostsNoMembership();
        instancesAreAddedAndRemoved();
        aGrowingStagingTableDegradesHealth();
        aHungCallTakesHealthDownAndBack();
        assertNothingWasLostOrMiscounted();
    }

    private void assertNothingWasLostOrMiscounted() {
        assertThat(page.<List<String>>run("return miscounts")).isEmpty();
        // A question mark is shown while the broker is slow to answer.
        assertThat(page.<List<String>>run("return [...lostValues]"))
                .contains("0")
                .isSubsetOf("0", "?");
        // Script errors are logged here, and so is any outside asset, which the page's policy blocks.
        assertThat(page.console()).isEmpty();
    }

    private void aSlowDownstreamEvictsObservedInstances() {
        choose("#latency [value='150']");
        until(() -> assertThat(page.texts("#departures code")).contains("poll-timeout"));
        until(() -> assertThat(page.text("#lanes .problems")).contains("out of the group"));
        until(() -> assertThat(page.text("#problems")).contains("past-limit", "no lower than DEGRADED"));
        until(() -> assertThat(page.number("#repeated")).isPositive());
        assertThat(page.text("#health")).isEqualTo("DEGRADED");
        assertThat(page.texts("#lanes .mark.evicted")).contains("poll-timeout");
    }

    private void protectionStopsTheEvictionsButNotTheAlarm() {
        choose("#strategy [value=protected]");
        until(() -> assertThat(page.texts("#lanes .problems")).containsOnly("falling-behind"));
        assertThat(page.text("#health")).isEqualTo("DEGRADED");
        assertThat(page.text("#problems")).contains("Orders have arrived faster");
        until(() -> assertThat(page.text("#trend")).startsWith("growing"));
        assertOnlyObservedCausedEvictionsAndRepeats();
        assertThat(page.text("#repeats-note")).contains("work done under Observed");
    }

    private void workersDrainTheBacklog() {
        until(() -> assertThat(page.number("#lag")).isGreaterThan(1400));
        choose("#strategy [value=workers]");
        until(() -> assertThat(page.text("#trend")).startsWith("draining"));
        until(() -> assertThat(page.number("#lag")).isBetween(0, 100));
        until(() -> assertThat(page.text("#health")).isEqualTo("UP"));
        assertThat(page.texts("#strategy-strip text")).contains("Workers");
        assertOnlyObservedCausedEvictionsAndRepeats();
    }

    private void aHungWorkerCostsNoMembership() {
        page.click("#hang [value='6']");
        until(() -> assertThat(page.text("#health")).isEqualTo("DOWN"));
        until(() -> assertThat(page.text("#health")).isEqualTo("UP"));
        assertOnlyObservedCausedEvictionsAndRepeats();
    }

    private void assertOnlyObservedCausedEvictionsAndRepeats() {
        assertThat(page.text("#evictions-help")).matches("\\d+ under Observed");
        assertThat(page.text("#repeated-help")).matches("[\\d,]+ caused under Observed");
    }

    private void instancesAreAddedAndRemoved() {
        page.click("#add");
        until(() -> assertThat(page.texts("#partitions [data-owner]")).contains("instance-4"));
        for (int left = 3; left >= 1; left--) {
            until(() -> assertThat(page.texts("[aria-busy]")).isEmpty());
            page.click("#remove");
            String departure = "instance-" + (left + 1) + "graceful";
            until(() -> assertThat(page.texts("#departures li").get(0)).startsWith(departure));
        }
        until(() -> assertThat(page.texts("#lanes h3")).containsExactly("instance-1"));
    }

    private void aGrowingStagingTableDegradesHealth() {
        choose("#strategy [value=staged]");
        choose("#latency [value='300']");
        until(() -> assertThat(page.text("#problems")).contains("stagingTable", "orders wait in the staging table"));
        assertThat(page.text("#health")).isEqualTo("DEGRADED");

        choose("#latency [value='20']");
        until(() -> assertThat(page.number("#staged")).isLessThan(30));
        until(() -> assertThat(page.text("#health")).isEqualTo("UP"));
    }

    private void aHungCallTakesHealthDownAndBack() {
        page.click("#add");
        choose("#strategy [value=protected]");
        until(() -> assertThat(page.texts("#partitions [data-owner]")).contains("instance-1", "instance-2"));
        until(() -> assertThat(page.number("#staged")).isZero());
        page.click("#hang [value='6']");
        until(() -> assertThat(page.text("#hang-help")).matches("A call of instance-\\d is hanging now."));
        for (String health : List.of("DEGRADED", "DOWN", "UP")) {
            until(() -> assertThat(page.text("#health")).isEqualTo(health));
        }
        assertThat(page.text("#hang-help")).doesNotContain("hanging");
        assertThat(page.text("#evictions-help")).endsWith("1 under Protected");
    }

    private void choose(String button) {
        page.click(button);
        until(() -> assertThat(page.texts(button + "[aria-pressed=true]")).hasSize(1));
        until(() -> assertThat(page.text("#strategy-help")).doesNotContain("Restarting"));
    }
}
