package io.github.kafkawatchdog.internal.container.workers;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.IntSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/** The application's Hikari pools, which its listeners share. */
final class ConnectionPools {

    private static final boolean HAS_HIKARI =
            ClassUtils.isPresent("com.zaxxer.hikari.HikariDataSource", ConnectionPools.class.getClassLoader());

    /** Hikari's own default, which it applies only when the pool starts. */
    private static final int DEFAULT_SIZE = 10;

    record Pool(String name, int size, IntSupplier waiters) {}

    private final List<Pool> pools;

    /** Looks only at beans that exist, so that none is made for this. */
    ConnectionPools(@Nullable ApplicationContext context) {
        List<Pool> found = new ArrayList<>();
        for (ApplicationContext next = context; HAS_HIKARI && next != null; next = next.getParent()) {
            if (next instanceof ConfigurableApplicationContext configurable) {
                found.addAll(Hikari.poolsIn(configurable.getBeanFactory()));
            }
        }
        this.pools = List.copyOf(found);
    }

    Optional<Pool> smallest() {
        return pools.stream().min(Comparator.comparingInt(Pool::size));
    }

    int waiters() {
        return pools.stream().mapToInt(pool -> pool.waiters.getAsInt()).sum();
    }

    /** Loaded only if Hikari is there. */
    private static final class Hikari {

        static List<Pool> poolsIn(ConfigurableListableBeanFactory beans) {
            IdentityHashMap<HikariDataSource, String> names = new IdentityHashMap<>();
            for (String name : beans.getBeanNamesForType(DataSource.class, false, false)) {
                try {
                    if (beans.getSingleton(name) instanceof DataSource source
                            && source.isWrapperFor(HikariDataSource.class)) {
                        names.putIfAbsent(source.unwrap(HikariDataSource.class), name);
                    }
                } catch (SQLException | RuntimeException cannotSay) {
                    // A routing data source has no target on this thread. Its targets are beans of their own.
                }
            }
            List<Pool> pools = new ArrayList<>();
            names.forEach((source, name) -> {
                int size = source.getMaximumPoolSize() > 0 ? source.getMaximumPoolSize() : DEFAULT_SIZE;
                pools.add(new Pool(name, size, () -> {
                    HikariPoolMXBean started = source.getHikariPoolMXBean();
                    return started != null ? started.getThreadsAwaitingConnection() : 0;
                }));
            });
            return pools;
        }
    }
}
