package io.github.kafkawatchdog.bench.replay;

import io.github.kafkawatchdog.bench.rig.Child;
import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Notice;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.event.WatchdogEvent;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One process of the replay. It runs some instances of each mode's group. */
public final class Host {

    /** Starts an instance for each seed, paused, in each mode's group. */
    record Join(Map<Service.Mode, Seat> seats, List<Long> seeds) implements Serializable {}

    /** Lets the instances work for so long, and answers with their results. */
    record Work(Duration length) implements Serializable {}

    record Result(Service.Mode mode, int evictions, long calls, Map<Integer, BitSet> handled, List<Notice> notices)
            implements Serializable {}

    private final Map<Service.Mode, Service> services = new EnumMap<>(Service.Mode.class);
    private final List<Instance> instances = new ArrayList<>();

    private Host() {
        for (Service.Mode mode : Service.Mode.values()) {
            services.put(mode, new Service(mode));
        }
    }

    public static void main(String[] args) {
        Host host = new Host();
        Child.serve(request -> request instanceof Join join ? host.join(join) : host.work((Work) request));
    }

    private Boolean join(Join join) {
        instances.clear();
        join.seats()
                .forEach((mode, seat) -> join.seeds().forEach(seed -> instances.add(new Instance(mode, seat, seed))));
        return true;
    }

    private Result[] work(Work work) {
        instances.forEach(instance -> instance.container.resume());
        Pause.of(work.length());
        instances.forEach(Instance::finish);
        // Time for each member to poll once more, and learn whether it was evicted.
        Pause.of(Duration.ofSeconds(4));
        Result[] results = instances.stream().map(Instance::result).toArray(Result[]::new);
        instances.forEach(instance -> instance.container.stop(() -> {}));
        return results;
    }

    private final class Instance implements Handler {

        private final Service.Mode mode;
        private final Downstream downstream;
        private final MessageListenerContainer container;
        private final Map<Integer, BitSet> handled = new HashMap<>();
        private volatile boolean finished;
        private int evictions;
        private long calls;

        Instance(Service.Mode mode, Seat seat, long seed) {
            this.mode = mode;
            this.downstream = new Downstream(seed);
            this.container = services.get(mode).declare(seat, this);
            container.pause();
            container.start();
        }

        @Override
        public void handle(ConsumerRecord<String, String> record) {
            if (!finished) {
                downstream.call();
            }
            synchronized (this) {
                calls++;
                handled.computeIfAbsent(record.partition(), partition -> new BitSet())
                        .set((int) record.offset());
            }
        }

        @Override
        public synchronized void evicted() {
            evictions++;
        }

        /** The batch in hand goes through at no cost, and no other follows. */
        void finish() {
            container.pause();
            finished = true;
        }

        synchronized Result result() {
            List<WatchdogEvent> events = services.get(mode).events().stream()
                    .filter(event -> event.consumer().listener().equals(container.getListenerId()))
                    .toList();
            return new Result(mode, evictions, calls, handled, Notice.before(events));
        }
    }
}
