package io.github.kafkawatchdog.bench.rig;

/** What the rows share: a broker, a stock service, a protected one, and the peer's JVM. */
public record Bench(Cluster cluster, Service stock, Service watchdog, Child peer) implements AutoCloseable {

    public static Bench start() {
        return new Bench(
                new Cluster(),
                new Service(Service.Mode.STOCK),
                new Service(Service.Mode.PROTECT),
                new Child(System.getProperty("peer.class.path"), "io.github.kafkawatchdog.bench.peer.Peer"));
    }

    @Override
    public void close() {
        peer.close();
        watchdog.close();
        stock.close();
        cluster.close();
    }
}
