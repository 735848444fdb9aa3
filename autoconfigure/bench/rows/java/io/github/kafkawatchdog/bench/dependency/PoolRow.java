package io.github.kafkawatchdog.bench.dependency;

import com.zaxxer.hikari.HikariDataSource;
import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;

/** Each call holds one of a Hikari pool's ten connections for 20 ms. No database is behind them. */
public final class PoolRow {

    private static final int CONNECTIONS = 10;
    private static final Duration PHASE = Duration.ofSeconds(10);

    /** That of the service which was started last. */
    private static volatile HikariDataSource pool;

    private final AtomicInteger atOnce = new AtomicInteger();
    private final AtomicInteger peak = new AtomicInteger();
    private final AtomicInteger served = new AtomicInteger();

    static class Pool {

        @Bean
        HikariDataSource dataSource() {
            pool = new HikariDataSource();
            pool.setMaximumPoolSize(CONNECTIONS);
            pool.setDataSource(doingNothing(DataSource.class));
            return pool;
        }
    }

    private PoolRow() {}

    public static void run(Bench bench) {
        Seat seat = bench.seat(Script.backlog(3, 20_000));
        Report report = bench.report();
        report.table("Workers", "Of the capacity", "Most calls at once");
        for (String workers : List.of("auto", "64")) {
            PoolRow row = new PoolRow();
            try (Service service =
                            new Service(Service.Mode.PROTECT, Map.of("kafka.watchdog.workers", workers), Pool.class);
                    Library.Member member = service.join(seat.inNewGroup(), record -> row.call())) {
                Pause.of(PHASE);
                row.served.set(0);
                row.peak.set(0);
                Pause.of(PHASE);
                double used = (double) row.served.get() * Script.COST / PHASE.toMillis() / CONNECTIONS;
                int most = row.peak.get();
                report.row("`" + workers + "`", used, most);
                report.goal(
                        workers + ": 0.9 of the pool, with at most twice as many calls at once",
                        used,
                        used >= 0.9 && most <= 2 * CONNECTIONS);
            }
        }
    }

    private void call() {
        peak.accumulateAndGet(atOnce.incrementAndGet(), Math::max);
        try (Connection held = pool.getConnection()) {
            Pause.of(Duration.ofMillis(Script.COST));
            served.incrementAndGet();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        } finally {
            atOnce.decrementAndGet();
        }
    }

    private static <T> T doingNothing(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(
                PoolRow.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
                    Class<?> result = method.getReturnType();
                    if (result == Connection.class) {
                        return doingNothing(Connection.class);
                    } else if (result == boolean.class) {
                        return method.getName().equals("isValid");
                    }
                    return result == int.class ? Integer.valueOf(0) : null;
                }));
    }
}
