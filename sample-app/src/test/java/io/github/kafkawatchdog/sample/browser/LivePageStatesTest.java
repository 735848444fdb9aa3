package io.github.kafkawatchdog.sample.browser;

import static io.github.kafkawatchdog.sample.browser.Browser.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.github.kafkawatchdog.sample.live.CannedSample;
import io.github.kafkawatchdog.sample.live.CannedSample.Answer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The page against a server that is made to fail, or to report what a real run seldom does. */
class LivePageStatesTest {

    private static Browser page;

    private CannedSample sample;

    @BeforeAll
    static void startBrowser() {
        page = new Browser();
    }

    @AfterAll
    static void closeBrowser() {
        page.close();
    }

    @BeforeEach
    void openOnAPhone() throws IOException {
        sample = new CannedSample();
        page.resize(360, 640, 1);
        page.open(sample.url());
        until(() -> assertThat(page.texts(".badge")).containsExactly("UP", "UP", "UP", "UP"));
    }

    @AfterEach
    void noScriptFailed() {
        sample.close();
        assertThat(page.console()).noneMatch(entry -> entry.getMessage().contains("Uncaught"));
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NORMALLY")
    void withoutAnAnswerNothingReadsAsHealthy(Answer answer) {
        sample.answer = answer;

        until(() -> assertThat(page.texts(".badge")).containsOnly("UNKNOWN"));
        assertThat(page.text("#notice")).startsWith("The sample does not answer. The figures are from");
        assertThat(page.<String>each("#controls button", "node.ariaDisabled")).containsOnly("true");
        until(() -> assertThat(healthStrip()).containsExactly("UP", "UNKNOWN"));

        sample.answer = Answer.NORMALLY;
        until(() -> assertThat(page.texts(".badge")).containsOnly("UP"));
        assertThat(page.text("#notice")).isEmpty();
    }

    @Test
    void theNoticeIsInViewAndIsAnnouncedOnce() {
        page.run("""
                window.announced = [];
                document.querySelectorAll('[role=alert], [role=status], output').forEach(node =>
                  new MutationObserver(() => announced.push(node.id))
                    .observe(node, { childList: true, characterData: true, subtree: true }));""");
        awaitRefreshes();
        sample.close();
        until(() -> assertThat(healthStrip()).endsWith("UNKNOWN"));

        assertThat(page.<List<String>>run("return announced")).containsExactlyInAnyOrder("notice", "health");
        for (int scroll : List.of(0, 100_000)) {
            page.run("scrollTo(0, arguments[0])", scroll);
            assertThat(
                            page.<Boolean>each(
                                    "#notice",
                                    "(box => box.height > 0 && box.top >= 0 && box.bottom <= innerHeight)(node.getBoundingClientRect())"))
                    .containsExactly(true);
        }
    }

    @Test
    void secondsInWhichNothingWasMeasuredAreNotPainted() {
        sample.recorded = ago -> ago <= 10_000 || ago >= 25_000;

        until(() -> assertThat(healthStrip()).containsExactly("UP", "UNKNOWN", "UP"));
        List<Number> widths = page.each("#health-strip rect", "node.width.baseVal.value");
        assertThat(widths.get(2).doubleValue() / widths.get(0).doubleValue()).isCloseTo(15 / 60.0, within(0.01));
        assertThat(page.texts("[data-instance=instance-1] .line.gap")).hasSize(2);
        assertThat(page.texts("#backlog .line.lag")).hasSize(2);
    }

    @Test
    void anOldMeasurementIsNotShownAsThePresentOne() {
        sample.recorded = ago -> ago >= 5000;

        until(() -> assertThat(page.texts(".badge")).containsOnly("UNKNOWN"));
        assertThat(page.text("#notice")).contains("has stopped measuring");
    }

    @Test
    void withoutTheBrokerLostAndLagAreUnknownAndNotZero() {
        sample.brokerAnswers = false;

        until(() -> assertThat(page.texts("#lost, #lag")).containsExactly("?", "?"));
        assertThat(page.text("#notice")).contains("broker does not answer");
        assertThat(page.text("#partitions")).startsWith("Unknown");
        assertThat(page.texts("#backlog .line.lag")).isEmpty();
    }

    @Test
    void aLostOrderIsShown() {
        sample.lost = 2;

        until(() -> assertThat(page.texts("#lost.some")).containsExactly("2"));
    }

    @ParameterizedTest
    @CsvSource({"false, no owner", "true, rebalancing"})
    void aPartitionIsRebalancingOnlyIfTheBrokerSaysSo(boolean rebalancing, String shown) {
        sample.rebalancing = rebalancing;
        sample.owned = false;

        until(() -> assertThat(page.texts("#partitions [data-owner]")).containsOnly(shown));
    }

    @Test
    void aListShorterThanTheCounterSaysSo() {
        sample.evictions = 70;

        until(() -> assertThat(page.text("#departures-help")).isEqualTo("The latest 50 of 70 evictions are listed."));
    }

    @Test
    void aGrowingTableIsShownBeforeHealthChanges() {
        sample.strategy = "staged";
        sample.stagedASecond = 35;

        until(() -> assertThat(page.text("#trend")).isEqualTo("growing by 35 a second"));
        assertThat(page.text("#problems")).contains("The backlog is growing");
    }

    @Test
    void eachProblemIsExplainedAndItsDetailStaysText() {
        sample.addProblem("falling-behind", "instance-1", "<img src=x>");
        sample.addProblem("falling-behind", "instance-3", "more");
        sample.addProblem("diskSpace", null, "It is DOWN.");

        until(() -> assertThat(page.texts("#problems li")).hasSize(2));
        assertThat(page.text("#problems"))
                .contains("falling-behind instance-1, instance-3", "Orders have arrived faster", "<img src=x>")
                .contains("diskSpace", "It is DOWN.");
    }

    @ParameterizedTest
    @CsvSource({"5, add, another would be idle", "2, remove, The last instance cannot be removed"})
    void aButtonAtItsLimitSaysWhyAndKeepsTheFocus(int instances, String button, String reason) {
        sample.instances = instances;
        page.pressEnter("#" + button);
        until(() -> assertThat(page.text("#instances-help")).contains(reason));
        assertThat(page.<String>each("[aria-disabled=true]", "node.id")).containsExactly(button);

        page.pressEnter("#" + button);
        awaitRefreshes();

        assertThat(page.<String>each(":focus", "node.id")).containsExactly(button);
        assertThat(sample.controls).containsExactly(button);
    }

    @Test
    void aRefusalIsShownAndThenClears() {
        sample.refusal = "Not now";
        page.click("#add");

        until(() -> assertThat(page.text("#refusal")).isEqualTo("Not now"));
        until(() -> assertThat(page.text("#refusal")).isEmpty());
    }

    @Test
    void theHangsFollowTheInterval() {
        sample.intervalMillis = 20_000;
        until(() -> assertThat(page.texts("#hang button")).containsExactly("15 s", "30 s"));

        page.click("#hang button:last-child");

        until(() -> assertThat(sample.controls).containsExactly("hang?seconds=30"));
    }

    @ParameterizedTest
    @ValueSource(ints = {320, 360, 821, 1181})
    void theChartsAreWideAndNoLabelsOverlap(int width) {
        sample.evictions = 3;
        page.resize(width, 640, 1);
        awaitRefreshes();

        assertThat(page.<Boolean>each("html", "node.scrollWidth <= node.clientWidth"))
                .containsExactly(true);
        assertThat(page.<Number>each(".backdrop", "node.width.baseVal.value"))
                .hasSize(6)
                .allMatch(chart -> chart.intValue() >= Math.min(width - 110, 380));
        List<List<Number>> labels =
                page.each("#health-strip text", "(box => [box.left, box.right])(node.getBoundingClientRect())");
        assertThat(labels.stream()
                        .flatMap(List::stream)
                        .map(Number::doubleValue)
                        .toList())
                .hasSizeGreaterThanOrEqualTo(6)
                .isSorted();
    }

    @Test
    void aRestartIsNoLongerAnnouncedOnceTheServerHasGone() {
        sample.restarting = true;
        until(() -> assertThat(page.text("#strategy-help")).startsWith("Restarting as"));

        sample.close();

        until(() -> assertThat(page.text("#strategy-help")).doesNotContain("Restarting"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            protected |    |  0 | 1000 | With 3 calls at a time, 150 orders
            protected |    | 35 | 1000 | With 27 calls at a time until the table is empty, 1,350 orders
            staged    |    | 35 | 1000 | With 24 calls at a time, 1,200 orders
            auto      | 14 |  0 | 1000 | With 14 calls at a time, 700 orders
            auto      | 14 |  0 |    6 | With 6 calls at a time, 300 orders
            """)
    void theThroughputCountsEveryCallerUpToTheCapacity(
            String strategy, Integer workers, int staged, int capacity, String line) {
        sample.strategy = strategy;
        sample.workers = workers;
        sample.stagedASecond = staged;
        sample.capacity = capacity;

        until(() -> assertThat(page.text("#latency-help")).startsWith(line));
    }

    @Test
    void anOutageIsDrawnAndEachModesDeadLettersAreListed() {
        sample.workers = 14;
        sample.capacity = 12;
        sample.away = true;
        sample.givenUpUnder = Map.of("observed", 17, "auto", 0);

        until(() -> assertThat(page.text("#given-up-help")).isEqualTo("17 under Observed\n0 under Auto"));
        assertThat(page.texts("#given-up, #calls, #workers-limit")).containsExactly("17", "9", "14");
        assertThat(page.texts("#load .away, #load .line.workers, #load .line.capacity"))
                .hasSize(3);
    }

    @Test
    void onAPhoneTheControlsAreInViewBesideEachChartAndAllTargetsAreLarge() throws IOException {
        for (String chart : List.of("#lanes svg", "#backlog", "#load")) {
            assertThat(page.<Boolean>run("""
                    const chart = document.querySelector(arguments[0]);
                    chart.scrollIntoView({ block: 'center' });
                    const controls = document.getElementById('controls').getBoundingClientRect();
                    return chart.getBoundingClientRect().bottom <= controls.top && controls.bottom <= innerHeight;""", chart)).as(chart).isTrue();
        }
        assertThat(page.<Number>each("header a, #controls button", "node.offsetHeight"))
                .allMatch(height -> height.intValue() >= 44);
        page.screenshot("live-page-phone.png");
    }

    private static List<String> healthStrip() {
        return page.each("#health-strip [data-health]", "node.dataset.health");
    }

    /** The page asks again only after it has shown the answer before. */
    private void awaitRefreshes() {
        int before = sample.stateRequests.get();
        until(() -> assertThat(sample.stateRequests).hasValueGreaterThan(before + 2));
    }
}
