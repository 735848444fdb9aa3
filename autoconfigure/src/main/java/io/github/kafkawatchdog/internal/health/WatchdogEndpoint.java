package io.github.kafkawatchdog.internal.health;

import static io.github.kafkawatchdog.internal.health.RefusedRequestException.BAD_REQUEST;
import static io.github.kafkawatchdog.internal.health.RefusedRequestException.CONFLICT;
import static io.github.kafkawatchdog.internal.health.RefusedRequestException.FORBIDDEN;
import static io.github.kafkawatchdog.internal.health.RefusedRequestException.NOT_FOUND;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** Serves {@code /actuator/kafkawatchdog} from snapshots, so it answers while every consumer hangs. */
@Endpoint(id = "kafkawatchdog", defaultAccess = Access.READ_ONLY)
public final class WatchdogEndpoint {

    private static final String ACCESS = "management.endpoint.kafkawatchdog.access";

    private final ConsumerRegistry registry;
    private final boolean writable;

    public WatchdogEndpoint(ConsumerRegistry registry, Environment environment) {
        this.registry = registry;
        this.writable = grantsWriteAccess(Binder.get(environment));
    }

    /**
     * Boot also takes the older {@code enabled=true} and {@code enabled-by-default=true} for unrestricted access. A
     * service that set one of them to read this endpoint has not agreed to changes through it.
     */
    private static boolean grantsWriteAccess(Binder settings) {
        Access byDefault = settings.bind("management.endpoints.access.default", Access.class)
                .orElseGet(() -> Access.READ_ONLY);
        Access most = settings.bind("management.endpoints.access.max-permitted", Access.class)
                .orElseGet(() -> Access.UNRESTRICTED);
        return settings.bind(ACCESS, Access.class).orElseGet(() -> byDefault).cap(most) == Access.UNRESTRICTED;
    }

    @ReadOperation
    public Map<String, Object> read() {
        List<ConsumerReport> consumers = registry.reports();
        List<Unwatched> unwatched = registry.unwatched();
        List<WatchdogEvent> history = registry.history();
        return new View()
                .with(
                        "listeners",
                        ListenerState.of(consumers, unwatched, history).stream()
                                .filter(ListenerState::isRunning)
                                .map(listener -> listener.summary().toMap())
                                .toList())
                .with("enabled", registry.settingsByListener().anyEnabled())
                .with("consumers", consumers.stream().map(ConsumerViews::full).toList())
                .with(
                        "unwatched",
                        unwatched.stream().map(ConsumerViews::unwatched).toList())
                .with(
                        "history",
                        history.stream().map(EventViews::withShortStack).toList())
                .toMap();
    }

    @ReadOperation
    public Map<String, Object> listener(@Selector String listener) {
        ListenerState state = find(listener);
        return state.summary()
                .with(
                        "consumers",
                        state.consumers().stream().map(ConsumerViews::full).toList())
                .with("history", state.history().stream().map(EventViews::full).toList())
                .toMap();
    }

    @WriteOperation
    public Map<String, Object> switchMode(@Selector String listener, String mode) {
        if (!writable) {
            throw new RefusedRequestException(
                    FORBIDDEN, "The endpoint is read-only. To allow switching, set " + ACCESS + "=unrestricted.");
        }
        String name = find(listener).name();
        String wanted = mode.strip().toLowerCase(Locale.ROOT);
        if (!wanted.equals("observe") && !wanted.equals("protect")) {
            throw new RefusedRequestException(
                    BAD_REQUEST,
                    (wanted.isEmpty() ? "The mode is missing." : "'" + mode + "' is not a mode.")
                            + " Send protect or observe as the mode.");
        }
        try {
            registry.switchMode(name, wanted.equals("observe"));
        } catch (IllegalArgumentException e) {
            throw new RefusedRequestException(CONFLICT, String.valueOf(e.getMessage()));
        }
        String note = "Each of its consumers in this instance switches to %s at its next poll. A restart of the"
                        .formatted(wanted)
                + " application undoes it; to keep it, set kafka.watchdog.listeners.%s.mode=%s."
                        .formatted(SettingsByListener.keyFor(name), wanted);
        WatchdogLog.info("listener=" + name, "Mode switched through the actuator endpoint. " + note);
        return new View()
                .with("listener", name)
                .with("mode", wanted)
                .with("note", note)
                .toMap();
    }

    /** Falls back on letters and digits alone, as settings do, since an id may have a # or a / that a URL cannot. */
    private ListenerState find(String name) {
        List<ListenerState> all = ListenerState.of(registry.reports(), registry.unwatched(), registry.history());
        List<ListenerState> alike = all.stream()
                .filter(it -> SettingsByListener.canonical(it.name()).equals(SettingsByListener.canonical(name)))
                .toList();
        for (ListenerState listener : alike) {
            if (alike.size() == 1 || listener.name().equals(name)) {
                return listener;
            }
        }
        throw alike.isEmpty()
                ? new RefusedRequestException(
                        NOT_FOUND, "There is no listener '" + name + "'. The listeners are " + names(all) + ".")
                : new RefusedRequestException(
                        BAD_REQUEST, "'" + name + "' could be any of " + names(alike) + ". Give the exact id.");
    }

    private static List<String> names(List<ListenerState> listeners) {
        return listeners.stream().map(ListenerState::name).sorted().toList();
    }
}
