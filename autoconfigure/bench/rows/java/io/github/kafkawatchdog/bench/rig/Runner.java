package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;

/** Where a trial runs: on a library in this JVM, or in the peer's. */
public interface Runner {

    <R extends Serializable> R run(Trial<R> trial, Seat seat);
}
