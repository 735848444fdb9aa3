package io.github.kafkawatchdog.internal.health;

import static io.github.kafkawatchdog.internal.health.RefusedRequestException.BAD_REQUEST;
import static io.github.kafkawatchdog.internal.health.RefusedRequestException.FORBIDDEN;
import static io.github.kafkawatchdog.internal.health.RefusedRequestException.NOT_FOUND;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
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
    @SuppressWarnings("deprecation") // Boot 3.5 knows only Spring's Nullable as the mark of an optional parameter
    public Map<String, Object> change(
            @Selector String listener,
            @org.springframework.lang.Nullable String mode,
            @org.springframework.lang.Nullable String workers,
            @org.springframework.lang.Nullable String rate,
            @org.springframework.lang.Nullable String paused,
            @org.springframework.lang.Nullable String giveUp) {
        return apply(listener, new Change(mode, workers, rate, paused, giveUp), null);
    }

    /** Takes the name of who asked, if that is known. */
    Map<String, Object> apply(String listener, Change change, @Nullable String by) {
        if (!writable) {
            throw new RefusedRequestException(
                    FORBIDDEN, "The endpoint is read-only. To allow changes, set " + ACCESS + "=unrestricted.");
        }
        return change.applyTo(find(listener).name(), registry.controls(), by).toMap();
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
