package io.github.kafkawatchdog.sample.browser;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.logging.LogEntry;

/** What the tests do with the page. Elements are read in one script, because the page may replace them at any time. */
final class Browser implements AutoCloseable {

    private final ChromeDriver driver = Chromium.start();

    static void until(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(90)).untilAsserted(assertion);
    }

    void open(String url) {
        driver.get(url);
    }

    void resize(int width, int height, double scale) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", scale, "mobile", false));
    }

    void click(String selector) {
        driver.findElement(By.cssSelector(selector)).click();
    }

    /** Gives the element the keyboard focus, and presses Enter. */
    void pressEnter(String selector) {
        driver.findElement(By.cssSelector(selector)).sendKeys(Keys.ENTER);
    }

    @SuppressWarnings("unchecked")
    <T> T run(String script, Object... arguments) {
        return (T) driver.executeScript(script, arguments);
    }

    /** Evaluates a JavaScript expression of {@code node} for each element that matches. */
    <T> List<T> each(String selector, String expression) {
        return run("return [...document.querySelectorAll(arguments[0])].map(node => " + expression + ")", selector);
    }

    List<String> texts(String selector) {
        return each(selector, "node.textContent");
    }

    String text(String selector) {
        return String.join("\n", texts(selector));
    }

    /** The number shown, or -1 while there is none. */
    int number(String selector) {
        String digits = text(selector).replace(",", "");
        return digits.matches("\\d+") ? Integer.parseInt(digits) : -1;
    }

    /** The console's warnings and errors since the last call. */
    List<LogEntry> console() {
        return driver.manage().logs().get("browser").getAll();
    }

    void screenshot(String name) throws IOException {
        Files.write(Path.of("target", name), driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
