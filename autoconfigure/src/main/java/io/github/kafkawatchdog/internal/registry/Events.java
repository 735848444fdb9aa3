package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.util.concurrent.Executor;

/** Where events go: to the history and the log at once, and to the application on a thread of their own. */
final class Events {

    final History history = new History();

    private final Executor thread;
    private final java.util.function.Consumer<WatchdogEvent> publisher;

    Events(Executor thread, java.util.function.Consumer<WatchdogEvent> publisher) {
        this.thread = thread;
        this.publisher = publisher;
    }

    void announce(WatchdogEvent event) {
        history.add(event);
        WatchdogLog.event(event);
        thread.execute(() -> FaultGuard.run(() -> publisher.accept(event)));
    }
}
