package io.github.kafkawatchdog.internal.workers.limit;

import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MILLIS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.SECONDS;

import io.github.kafkawatchdog.internal.workers.limit.SimulatedDependency.Excess;
import io.github.kafkawatchdog.internal.workers.limit.SimulatedDependency.Figures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Compares {@code auto} with fixed numbers of workers over a day whose capacity and cost change by the hour. Prints a
 * table, and writes a plot to the path in the first argument. An hour lasts 30 s, which counts against {@code auto}:
 * it spends a larger part of each in adapting.
 */
public final class SimulatedDay {

    private static final int SECONDS_AN_HOUR = 30;
    private static final int[] CAPACITY = {
        24, 24, 8, 4, 4, 12, 24, 40, 64, 100, 100, 100, 80, 80, 30, 30, 80, 100, 64, 48, 40, 32, 24, 24
    };
    private static final int[] COST_MILLIS = {
        20, 20, 30, 40, 40, 30, 20, 20, 25, 30, 30, 150, 150, 40, 60, 60, 30, 30, 25, 20, 20, 20, 20, 20
    };
    private static final int HIGHEST_CAPACITY = IntStream.of(CAPACITY).max().orElseThrow();
    private static final Set<Integer> SHOWN = Set.of(4, 8, 16, 24, 32, 48, 64, 80, 100, 256);

    private static final int LEFT = 44;
    private static final int BOTTOM = 290;
    private static final int PIXELS_AN_HOUR = 34;
    private static final double PIXELS_A_CALL = 1.6;

    /** A fixed number of zero stands for {@code auto}. The limits are one for each second. */
    private record Result(int fixed, Figures figures, List<Integer> limits) {}

    private SimulatedDay() {}

    public static void main(String[] arguments) throws IOException {
        Locale.setDefault(Locale.ROOT);
        Result auto = play(0);
        // A number above the highest capacity only adds to the queue.
        List<Result> fixed = IntStream.concat(IntStream.rangeClosed(1, HIGHEST_CAPACITY), IntStream.of(256))
                .mapToObj(SimulatedDay::play)
                .toList();
        System.out.println("| Workers | Records/s | Mean call, ms |\n| --- | --- | --- |");
        print(auto);
        fixed.stream().filter(it -> SHOWN.contains(it.fixed())).forEach(SimulatedDay::print);

        List<Result> asFast = fixed.stream()
                .filter(it -> it.figures().perSecond() >= auto.figures().perSecond())
                .toList();
        List<Result> asQuick = fixed.stream()
                .filter(it -> it.figures().meanMillis() <= auto.figures().meanMillis())
                .toList();
        System.out.println("\nThe smallest number with as many records a second, and the largest with calls as short:");
        asFast.stream().findFirst().ifPresent(SimulatedDay::print);
        asQuick.stream().reduce((smaller, larger) -> larger).ifPresent(SimulatedDay::print);
        System.out.println("Numbers that match auto on both: "
                + asFast.stream().filter(asQuick::contains).map(Result::fixed).toList());
        Files.writeString(Path.of(arguments[0]), plot(auto.limits()));
    }

    private static Result play(int fixed) {
        Simulation simulation = new Simulation(1);
        SimulatedDependency dependency = new SimulatedDependency(simulation, 1, 0, Excess.QUEUES);
        SimulatedMember member = new SimulatedMember(simulation, dependency, 256);
        member.fixed = fixed;
        for (int i = 0; i < CAPACITY.length; i++) {
            int hour = i;
            simulation.after(hour * SECONDS_AN_HOUR * SECONDS, () -> {
                dependency.capacity = CAPACITY[hour];
                dependency.cost = () -> simulation.about(COST_MILLIS[hour] * MILLIS);
            });
        }
        List<Integer> limits = new ArrayList<>();
        simulation.every(SECONDS, () -> limits.add(member.auto.steadyLimit()));
        return new Result(fixed, dependency.measure(CAPACITY.length * SECONDS_AN_HOUR * SECONDS), limits);
    }

    private static void print(Result result) {
        System.out.printf(
                "| %s | %.0f | %.1f |%n",
                result.fixed() > 0 ? String.valueOf(result.fixed()) : "`auto`",
                result.figures().perSecond(),
                result.figures().meanMillis());
    }

    private static String plot(List<Integer> limits) {
        StringBuilder svg = new StringBuilder("""
                <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 350" font-family="sans-serif" font-size="12" fill="#333">
                <title>The limit of workers: auto follows a dependency's capacity through a simulated day</title>
                <rect width="880" height="350" fill="#fff"/>
                <text x="8" y="22" font-size="14">Calls at once</text>
                <path d="M520 17h24" stroke="#c4d0dc" stroke-width="12"/><text x="550" y="22">the dependency's capacity</text>
                <path d="M720 17h24" stroke="#c2410c" stroke-width="2"/><text x="750" y="22">auto's limit</text>
                <text x="4" y="308">hour</text><text x="4" y="334">ms/call</text>
                """);
        for (int calls = 0; calls <= 150; calls += 25) {
            svg.append("<path d=\"M%d %.0fH%.0f\" stroke=\"#eee\"/>".formatted(LEFT, y(calls), x(CAPACITY.length)));
            svg.append(text(LEFT - 16, y(calls) + 4, calls));
        }
        for (int hour = 0; hour < CAPACITY.length; hour++) {
            svg.append("<path d=\"M%.0f %dV%.1fh%dV%dz\" fill=\"#c4d0dc\"/>"
                    .formatted(x(hour), BOTTOM, y(CAPACITY[hour]), PIXELS_AN_HOUR, BOTTOM));
            svg.append(text(x(hour + 0.5), 308, hour)).append(text(x(hour + 0.5), 334, COST_MILLIS[hour]));
        }
        String points = IntStream.range(0, limits.size())
                .mapToObj(second -> "%.1f,%.1f".formatted(x((second + 1.0) / SECONDS_AN_HOUR), y(limits.get(second))))
                .collect(Collectors.joining(" "));
        return svg + "<polyline fill=\"none\" stroke=\"#c2410c\" stroke-width=\"1.5\" points=\"" + points
                + "\"/>\n</svg>\n";
    }

    private static String text(double x, double y, int number) {
        return "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\">%d</text>\n".formatted(x, y, number);
    }

    private static double x(double hours) {
        return LEFT + hours * PIXELS_AN_HOUR;
    }

    private static double y(int calls) {
        return BOTTOM - calls * PIXELS_A_CALL;
    }
}
