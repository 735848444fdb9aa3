package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.dispatch.DispatchRow;
import io.github.kafkawatchdog.bench.replay.ReplayRow;
import io.github.kafkawatchdog.bench.rig.Bench;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Runs the rows named on the command line, or all of them. */
public final class Main {

    private static final Map<String, java.util.function.Consumer<Bench>> ROWS = new LinkedHashMap<>();

    static {
        ROWS.put("dispatch", DispatchRow::overhead);
        ROWS.put("no-op-record", bench -> NoOpRow.run(bench, false));
        ROWS.put("no-op-batch", bench -> NoOpRow.run(bench, true));
        ROWS.put("slow", SlowRow::run);
        ROWS.put("phases", PhasesRow::run);
        ROWS.put("handover", HandoverRow::run);
        ROWS.put("scale-consumers", ScaleRow::consumers);
        ROWS.put("scale-polls", DispatchRow::scale);
        ROWS.put("held", ScaleRow::held);
        ROWS.put("replay", ReplayRow::run);
        ROWS.put("real-clock", RealClockRow::run);
    }

    private Main() {}

    public static void main(String[] args) {
        Collection<String> names = args.length > 0 ? List.of(args) : ROWS.keySet();
        if (!ROWS.keySet().containsAll(names)) {
            System.err.println("Unknown row in " + names + ". The rows are " + ROWS.keySet() + ".");
            System.exit(2);
        }
        for (String name : names) {
            try (Bench bench = Bench.start()) {
                ROWS.get(name).accept(bench);
            } catch (RuntimeException e) {
                // Members that are still running would keep the JVM alive.
                e.printStackTrace();
                System.exit(1);
            }
        }
    }
}
