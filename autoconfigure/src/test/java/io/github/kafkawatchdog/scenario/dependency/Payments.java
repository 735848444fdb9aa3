package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A listener that stores each record and calls a provider, in one transaction on Hikari's ten connections. */
class Payments {

    /** Hikari's 30 s, scaled down. */
    static final long CONNECTION_TIMEOUT_MILLIS = 3000;

    private final JdbcTemplate database;
    private final long providerMillis;

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Transactions {}

    Payments(JdbcTemplate database, long providerMillis) {
        this.database = database;
        this.providerMillis = providerMillis;
    }

    /** Adds the listener with its table, its pool and its transaction manager. */
    static ServiceBuilder addTo(ServiceBuilder service, PostgresServer server, long providerMillis) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(server.url());
        pool.setConnectionTimeout(CONNECTION_TIMEOUT_MILLIS);
        JdbcTemplate database = new JdbcTemplate(pool);
        database.execute("create table payments (number int not null)");
        return service.bean(new JdbcTransactionManager(pool))
                .bean(database)
                .bean(new Payments(database, providerMillis))
                .context(context -> {
                    context.registerBean("dataSource", HikariDataSource.class, () -> pool);
                    context.registerBean(Transactions.class);
                });
    }

    /** The numbers of the records whose transactions have committed. */
    static List<Integer> stored(Service service) {
        return service.bean(JdbcTemplate.class).queryForList("select number from payments", Integer.class);
    }

    /** Adds a listener on one thread that needs a connection of the same pool for a moment. */
    static ServiceBuilder addNeighbour(ServiceBuilder service, Topic topic, AtomicInteger handled) {
        return service.property("neighbour", topic.name())
                .context(context -> context.registerBean(
                        Neighbour.class, () -> new Neighbour(context.getBean(JdbcTemplate.class), handled)));
    }

    @Transactional
    @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}")
    public void receive(ConsumerRecord<String, String> record) {
        assertThat(TransactionSynchronizationManager.isActualTransactionActive())
                .isTrue();
        database.update("insert into payments values (?)", Topic.number(record));
        Wait.sleep(providerMillis);
    }

    record Neighbour(JdbcTemplate database, AtomicInteger handled) {

        @KafkaListener(id = "neighbour", groupId = "${neighbour}", topics = "${neighbour}")
        void receive(ConsumerRecord<String, String> record) {
            database.execute("select 1");
            handled.incrementAndGet();
        }
    }
}
