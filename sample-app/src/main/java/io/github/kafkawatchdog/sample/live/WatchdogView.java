package io.github.kafkawatchdog.sample.live;

import java.util.List;
import java.util.Map;
import org.springframework.stereotype.Component;

@Component
class WatchdogView {
    Map<String, Page.Reading> readings() {
        return Map.of();
    }

    List<Page.Leaving> departures() {
        return List.of();
    }
}
