package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.util.Map;
import org.springframework.util.function.SingletonSupplier;

/** What a row works with. Each row has a JVM of its own, and all of this ends with it. */
public final class Bench {

    private final Cluster cluster;
    private final Report report = new Report();
    private final SingletonSupplier<Service> stock = SingletonSupplier.of(() -> new Service(Service.Mode.STOCK));
    private final SingletonSupplier<Service> watchdog = SingletonSupplier.of(() -> new Service(Service.Mode.PROTECT));
    private final SingletonSupplier<Child> peer;

    public Bench(String address, String peerClassPath) {
        this.cluster = new Cluster(address);
        this.peer = SingletonSupplier.of(() ->
                new Child(System.getProperty("java.home"), peerClassPath, "io.github.kafkawatchdog.bench.peer.Peer"));
    }

    public Cluster cluster() {
        return cluster;
    }

    public Report report() {
        return report;
    }

    /** A seat at a new topic with these records. */
    public Seat seat(Load load) {
        return new Seat(cluster.fill(load));
    }

    public Service stock() {
        return stock.obtain();
    }

    public Service watchdog() {
        return watchdog.obtain();
    }

    /** A new service, whose every listener has so many workers. */
    public Service workers(int count, Class<?>... moreConfiguration) {
        return new Service(Service.Mode.PROTECT, Map.of("kafka.watchdog.workers", count), moreConfiguration);
    }

    public Runner peer(PeerOptions options) {
        Child jvm = peer.obtain();
        return new Runner() {
            @Override
            public <R extends Serializable> R run(Trial<R> trial, Seat seat) {
                return jvm.ask(new PeerOptions.Request(options, trial, seat));
            }
        };
    }
}
