package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.dependency.AutoRows;
import io.github.kafkawatchdog.bench.dependency.OutageRows;
import io.github.kafkawatchdog.bench.dependency.PoolRow;
import io.github.kafkawatchdog.bench.dependency.RateRow;
import io.github.kafkawatchdog.bench.dependency.SlowCallsRow;
import io.github.kafkawatchdog.bench.dispatch.DispatchRow;
import io.github.kafkawatchdog.bench.replay.ReplayRow;
import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Child;
import io.github.kafkawatchdog.bench.workers.DeadLettersRow;
import io.github.kafkawatchdog.bench.workers.IdleRow;
import io.github.kafkawatchdog.bench.workers.IncidentRow;
import io.github.kafkawatchdog.bench.workers.LatencyRow;
import io.github.kafkawatchdog.bench.workers.MemoryRow;
import io.github.kafkawatchdog.bench.workers.StuckKeyRow;
import io.github.kafkawatchdog.bench.workers.ThroughputRows;
import io.github.kafkawatchdog.bench.workers.VirtualThreadsRow;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Consumer;

/** Every row, in the order of a full run. */
enum Row {
    REAL_CLOCK(Lane.BACKGROUND, 450, RealClockRow::run),
    HANDOVER(Lane.BACKGROUND, 400, HandoverRow::run),
    HELD(Lane.BACKGROUND, 200, HeldRow::run),
    AUTO_STEADY(Lane.BACKGROUND, 700, AutoRows::steady),

    // First, since its opening survey does not mind the other JVMs starting.
    PHASES(Lane.BESIDE_BACKGROUND, 200, PhasesRow::run),
    SLOW(Lane.BESIDE_BACKGROUND, 100, SlowRow::run),
    WORKERS_ZIPF(Lane.BESIDE_BACKGROUND, 100, ThroughputRows::zipfKeys),
    WORKERS_STRAGGLERS(Lane.BESIDE_BACKGROUND, 100, ThroughputRows::stragglers),
    WORKERS_SLOW_CALLS(Lane.BESIDE_BACKGROUND, 100, SlowCallsRow::run),
    WORKERS_INCIDENT(Lane.BESIDE_BACKGROUND, 100, IncidentRow::run),
    WORKERS_DEAD_LETTERS(Lane.BESIDE_BACKGROUND, 100, DeadLettersRow::run),
    WORKERS_MEMORY(Lane.BESIDE_BACKGROUND, 240, MemoryRow::run),
    CONTAINERS(Lane.BESIDE_BACKGROUND, 100, ScaleRow::containers),

    NO_OP_RECORD(Lane.ALONE, 75 + 5 * NoOpRow.ROUNDS, bench -> NoOpRow.run(bench, false)),
    NO_OP_BATCH(Lane.ALONE, 75 + 5 * NoOpRow.ROUNDS, bench -> NoOpRow.run(bench, true)),
    WORKERS_DISTINCT(Lane.ALONE, 150, ThroughputRows::distinctKeys),
    WORKERS_NO_OP(Lane.ALONE, 300, ThroughputRows::noOp),
    WORKERS_LATENCY(Lane.ALONE, 100, LatencyRow::run),
    WORKERS_VIRTUAL(Lane.ALONE, 100, VirtualThreadsRow::run),
    WORKERS_STUCK(Lane.ALONE, 120, StuckKeyRow::run),
    WORKERS_IDLE(Lane.ALONE, 150, IdleRow::run),
    OUTAGE(Lane.ALONE, 120, OutageRows::outage),
    BACK_OFF(Lane.ALONE, 100, OutageRows::backOff),
    AUTO_CAPACITY(Lane.ALONE, 100, AutoRows::capacity),
    AUTO_SHARED(Lane.ALONE, 100, AutoRows::shared),
    AUTO_COSTS(Lane.ALONE, 100, AutoRows::costs),
    AUTO_GROWTH(Lane.ALONE, 100, AutoRows::growth),
    AUTO_DAY(Lane.ALONE, 150, AutoRows::day),
    AUTO_POOL(Lane.ALONE, 100, PoolRow::run),
    RATE(Lane.ALONE, 180, RateRow::run),
    DISPATCH(Lane.ALONE, 240, DispatchRow::overhead),
    SCALE_CONSUMERS(Lane.ALONE, 200, ScaleRow::consumers),
    REPLAY(Lane.ALONE, 330, ReplayRow::run),
    SCALE_POLLS(Lane.ALONE, 120, DispatchRow::scale);

    /** What else may run at the same time. */
    enum Lane {
        /** Sleeps for minutes, and reports whole seconds or counts. All of these start at once. */
        BACKGROUND,
        /** Not disturbed by sleeping consumers. These run one at a time, while the background goes on. */
        BESIDE_BACKGROUND,
        /** Needs the CPU, so it waits for every other row. */
        ALONE
    }

    final Lane lane;

    /** After this long the row is ended, so that it cannot hold up the others. */
    final Duration limit;

    final Consumer<Bench> measure;

    Row(Lane lane, int limitSeconds, Consumer<Bench> measure) {
        this.lane = lane;
        this.limit = Duration.ofSeconds(limitSeconds);
        this.measure = measure;
    }

    String javaHome() {
        return System.getProperty(this == WORKERS_VIRTUAL ? "java25.home" : "java.home");
    }

    String heap() {
        return this == WORKERS_MEMORY ? "256m" : Child.USUAL_HEAP;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
