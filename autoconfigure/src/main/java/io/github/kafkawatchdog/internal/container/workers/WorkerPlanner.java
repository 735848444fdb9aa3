package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.dispatch.SliceSizer;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.limit.CallLimit;
import io.github.kafkawatchdog.internal.workers.pump.OrderAdvice;
import io.github.kafkawatchdog.internal.workers.schedule.HandOutSizer;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;

/** Decides how a container's workers run, and says at start-up where that is not what the settings suggest. */
final class WorkerPlanner {

    /** A batch must end well within the wait of a rebalance, and its keys wait for all of it. */
    private static final Duration LONGEST_BATCH = Duration.ofSeconds(1);

    private static final Duration DEFAULT_SHUTDOWN_PHASE = Duration.ofSeconds(30);
    private static final Duration DEFAULT_COMMIT_TIMEOUT = Duration.ofSeconds(60);

    /** For the last commit, after the wait for calls. */
    private static final Duration MARGIN = Duration.ofSeconds(2);

    private final ListenerProfile profile;
    private final Settings settings;
    private final List<String> warnings;

    WorkerPlanner(ListenerProfile profile, Settings settings, List<String> warnings) {
        this.profile = profile;
        this.settings = settings;
        this.warnings = warnings;
    }

    WorkerPlan plan(ClientSettings client, Clients<?, ?> clients, @Nullable ApplicationContext context) {
        return new WorkerPlan(
                settings,
                client,
                order(clients),
                profile.forPlan(),
                waits(client, context),
                profile.properties.isFixTxOffsets());
    }

    private Order order(Clients<?, ?> clients) {
        String whyNoBytes = clients.whyNoBytes();
        if (whyNoBytes != null) {
            warnings.add("Workers keep records deserialized, and fetch one again to retry it, because " + whyNoBytes
                    + ". Give a DefaultKafkaConsumerFactory the deserializers' classes, or one object of each.");
        }
        if (!settings.autoWorkers() && settings.workers() == 1) {
            return Order.PARTITION;
        }
        Order order = settings.orderOr(Order.KEY);
        String why = settings.order() == null ? profile.whyByPartition() : null;
        if (why != null) {
            warnings.add("Its " + OrderAdvice.byPartition(why));
            return Order.PARTITION;
        } else if (order == Order.KEY && whyNoBytes != null && !clients.hasKafkasOwnKeyDeserializer()) {
            warnings.add(
                    "Its workers run one call a partition at a time: without the bytes, equal keys are not known.");
            return Order.PARTITION;
        }
        return order;
    }

    /** A listener that stops its own container waits out the shutdown timeout first, so a stop waits longer than that. */
    private WorkerPlan.Waits waits(ClientSettings client, @Nullable ApplicationContext context) {
        Duration shutdown = Duration.ofMillis(profile.properties.getShutdownTimeout());
        Duration phase = context == null
                ? DEFAULT_SHUTDOWN_PHASE
                : Binder.get(context.getEnvironment())
                        .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
                        .orElseGet(() -> DEFAULT_SHUTDOWN_PHASE);
        Duration margin = Collections.min(List.of(MARGIN, phase.dividedBy(10)));
        return new WorkerPlan.Waits(
                Collections.max(List.of(phase.minus(margin), shutdown.plus(MARGIN))),
                Collections.min(List.of(shutdown, client.limitWhileJoining().dividedBy(2))),
                Objects.requireNonNullElse(profile.properties.getSyncCommitTimeout(), DEFAULT_COMMIT_TIMEOUT));
    }

    /** Takes how many consumers the container has, since all of them begin at once on the same pool. */
    CallLimit limit(ConnectionPools pools, int consumers, Ticker ticker) {
        ConnectionPools.Pool pool = pools.smallest().orElse(null);
        int share = pool != null ? Math.max(1, pool.size() / consumers) : Integer.MAX_VALUE;
        if (pool != null && !settings.autoWorkers() && settings.workers() > share) {
            warnings.add(
                    ("The listener's %d workers outnumber the %d connections of the pool '%s'. This consumer begins with"
                                    + " %d calls at once, and takes more only while no thread waits for a connection.")
                            .formatted(settings.workers() * consumers, pool.size(), pool.name(), share));
        }
        return new CallLimit(settings, share, System::currentTimeMillis, ticker.nanos());
    }

    HandOutSizer sizer(WorkerPlan plan) {
        if (!profile.batch) {
            return new HandOutSizer.ForRecords();
        }
        long limit = plan.revokeWait().toNanos();
        SliceSizer sizer = new SliceSizer(Math.min(LONGEST_BATCH.toNanos(), limit / 4), limit, limit);
        return new HandOutSizer() {
            @Override
            public int size() {
                return sizer.size();
            }

            @Override
            public void completed(int count, long nanos) {
                sizer.completed(count, nanos);
            }
        };
    }
}
