package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Child;
import io.github.kafkawatchdog.bench.rig.Report;
import java.io.Serializable;
import java.util.concurrent.TimeUnit;

/** Runs a row in a JVM of its own, so that it inherits no other row's heap, threads or compiled code. */
public final class RowJvm {

    private record Request(Row row, String address, String peerClassPath) implements Serializable {}

    private RowJvm() {}

    static Report run(Row row, String address) {
        try (Child child =
                new Child(row.javaHome(), System.getProperty("java.class.path"), RowJvm.class.getName(), row.heap())) {
            return child.<Report>send(new Request(row, address, System.getProperty("peer.class.path")))
                    .orTimeout(row.limit.toSeconds(), TimeUnit.SECONDS)
                    .join();
        }
    }

    public static void main(String[] args) {
        Child.serve(message -> {
            Request request = (Request) message;
            Bench bench = new Bench(request.address(), request.peerClassPath());
            request.row().measure.accept(bench);
            return bench.report();
        });
    }
}
