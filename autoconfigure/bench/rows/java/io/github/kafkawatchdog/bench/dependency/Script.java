package io.github.kafkawatchdog.bench.dependency;

import io.github.kafkawatchdog.bench.rig.Cluster;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.Producer;

/**
 * A group calls one dependency through some phases, which begin with its first call.
 *
 * @param sendsASecond at 0 the topic has a backlog, and nothing more arrives
 */
record Script(Dependency.Kind kind, List<Phase> phases, int sendsASecond) implements Trial<Timeline> {

    static final int COST = 20;

    static Script of(Dependency.Kind kind, Phase... phases) {
        return new Script(kind, List.of(phases), 0);
    }

    /** Small records with distinct keys, so that minutes of work are quick to send. */
    static Load backlog(int partitions, int records) {
        return Load.of(partitions, records).sized(20).costing(COST);
    }

    Script sending(int perSecond) {
        return new Script(kind, phases, perSecond);
    }

    @Override
    public Timeline run(Library library, Seat seat) {
        Dependency dependency = new Dependency(kind, phases.get(0));
        List<Library.Member> members = new ArrayList<>();
        AtomicLong sent = new AtomicLong();
        CompletableFuture<Void> over = new CompletableFuture<>();
        if (sendsASecond > 0) {
            new Thread(() -> sendUntil(over, seat.source(), sent)).start();
        }
        List<Timeline.Sample> samples = new ArrayList<>();
        try {
            for (Phase phase : phases) {
                dependency.enter(phase);
                while (members.size() < phase.members()) {
                    members.add(library.join(seat, dependency.newMember()));
                }
                dependency.awaitFirstCall();
                long start = System.nanoTime();
                for (int i = samples.isEmpty() ? 0 : 1; i <= phase.seconds() * Timeline.SAMPLES_A_SECOND; i++) {
                    Pause.of(Duration.ofSeconds(i)
                            .dividedBy(Timeline.SAMPLES_A_SECOND)
                            .minusNanos(System.nanoTime() - start));
                    samples.add(dependency.sample(members.get(0).limit(), sent.get()));
                }
            }
            return new Timeline(phases, samples);
        } finally {
            over.complete(null);
            dependency.stop();
            Rounds.closeAll(members);
        }
    }

    private void sendUntil(CompletableFuture<?> over, Source source, AtomicLong sent) {
        Load load = backlog(source.partitions(), 0);
        try (Cluster cluster = new Cluster(source.address());
                Producer<String, String> producer = cluster.newProducer(5)) {
            long start = System.nanoTime();
            while (!over.isDone()) {
                while (sent.get() < (System.nanoTime() - start) / 1e9 * sendsASecond) {
                    producer.send(load.record(source.topic(), (int) sent.getAndIncrement()));
                }
                Pause.of(Duration.ofMillis(10));
            }
        }
    }
}
