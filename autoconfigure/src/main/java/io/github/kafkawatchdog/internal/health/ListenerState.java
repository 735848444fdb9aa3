package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that is known of one listener: its consumers, its containers that are not watched, and its history. */
record ListenerState(
        String name, List<ConsumerReport> consumers, List<Unwatched> unwatched, List<WatchdogEvent> history) {

    /** The problem counts besides the status, since {@code worst-status} may have capped that. */
    private static final Comparator<ListenerState> WORST_FIRST = Comparator.comparing(ListenerState::status)
            .thenComparing(it -> it.worstProblem().map(Trouble::condition).orElse(Condition.UP))
            .thenComparing(it -> !it.evictions().isEmpty())
            .thenComparing(it -> !it.unwatched.isEmpty())
            .reversed()
            .thenComparing(ListenerState::name);

    /** A finding's sentences are followed by the same figures as {@code key=value} fields. */
    private static final Pattern TRAILING_FIELDS = Pattern.compile("(?<=\\.) [a-z0-9-]+=.*");

    /** Sorts what is known by listener, the worst listener first. */
    static List<ListenerState> of(
            List<ConsumerReport> consumers, List<Unwatched> unwatched, List<WatchdogEvent> history) {
        Map<String, ListenerState> listeners = new TreeMap<>();
        Function<String, ListenerState> named = name -> listeners.computeIfAbsent(
                name, it -> new ListenerState(it, new ArrayList<>(), new ArrayList<>(), new ArrayList<>()));
        consumers.forEach(it -> named.apply(it.id().listener()).consumers.add(it));
        unwatched.forEach(it -> named.apply(it.listener()).unwatched.add(it));
        history.forEach(it -> named.apply(it.consumer().listener()).history.add(it));
        return listeners.values().stream().sorted(WORST_FIRST).toList();
    }

    /** False for a listener that has stopped, and is known only from the history. */
    boolean isRunning() {
        return !consumers.isEmpty() || !unwatched.isEmpty();
    }

    View summary() {
        View view = new View()
                .with("listener", name)
                .with("status", consumers.isEmpty() ? "UNKNOWN" : status().name())
                .with("summary", sentence());
        worstProblem()
                .ifPresent(worst -> view.label("problem", worst.finding.problem())
                        .with("client", worst.consumer.id().client())
                        .text("record", worst.consumer.work().inHand())
                        .label("phase", worst.consumer.work().phase())
                        .with("advice", worst.finding.advice())
                        .with("runbook", worst.finding.problem().runbook()));
        if (!consumers.isEmpty()) {
            view.with("mode", distinct(it -> it.settings().getOrDefault("mode", "unknown")))
                    .with("group", distinct(it -> it.id().group()))
                    .with("backlog", backlog())
                    .millis("timeToDrainMs", timeToDrain())
                    .with("finishedAheadOfCommit", finishedAheadOfCommit())
                    .with("safeToRemove", isSafeToRemove());
        }
        List<Departure> evictions = evictions();
        if (!evictions.isEmpty()) {
            Departure last = evictions.get(evictions.size() - 1);
            view.with("evictions", evictions.size())
                    .with(
                            "lastEviction",
                            last.cause().label() + " at " + last.at().truncatedTo(ChronoUnit.SECONDS));
        }
        return view;
    }

    private Condition status() {
        return HealthSummary.worst(consumers);
    }

    private String sentence() {
        List<String> sentences = new ArrayList<>();
        if (!consumers.isEmpty()) {
            sentences.add(worstProblem().map(this::describe).orElseGet(this::describeHealthy));
            sentences.add(describeBacklog());
        }
        unwatched.forEach(container -> sentences.add("Not watched: " + Formats.sentence(container.why())));
        return sentences.isEmpty() ? "Not running." : String.join(" ", sentences);
    }

    private String describe(Trouble worst) {
        long others = consumers.stream().filter(it -> !it.findings().isEmpty()).count() - 1;
        return Formats.sentence(TRAILING_FIELDS.matcher(worst.finding.detail()).replaceFirst(""))
                + (others > 0 ? " Also in trouble: " + Formats.count(others, "other consumer") + "." : "");
    }

    private String describeHealthy() {
        int partitions = consumers.stream()
                .mapToInt(it -> it.group().assignment().size())
                .sum();
        ConsumerReport.Gap longest = consumers.stream()
                .map(ConsumerReport::gap)
                .max(Comparator.comparingLong(ListenerState::longestNanos))
                .orElseThrow();
        return "%s with %s. The longest recent time between polls is %s of the %s allowed."
                .formatted(
                        Formats.count(consumers.size(), "consumer"),
                        Formats.count(partitions, "partition"),
                        Formats.time(longestNanos(longest)),
                        Formats.time(longest.limit()));
    }

    private String describeBacklog() {
        long backlog = backlog();
        if (backlog == 0) {
            return open().findAny().isPresent() ? "No backlog." : "The backlog is unknown.";
        }
        Duration drain = timeToDrain();
        String records = "Backlog: " + Formats.count(backlog, "record");
        if (drain != null) {
            return records + ", " + Formats.roughly(drain) + " to drain.";
        }
        boolean measured =
                open().anyMatch(it -> it.lag().timeToDrain() == null && it.lag().handlingRate() != null);
        return records + (measured ? ", not shrinking." : ", time to drain not measured yet.");
    }

    /** The work of the consumers that have not closed. */
    private Stream<ConsumerReport.Work> open() {
        return consumers.stream().map(ConsumerReport::work).filter(it -> it.backlog() != null);
    }

    private long backlog() {
        return open().mapToLong(it -> Objects.requireNonNull(it.backlog())).sum();
    }

    /** That of the slowest consumer, or null if any has none. */
    private @Nullable Duration timeToDrain() {
        return open().anyMatch(it -> it.lag().timeToDrain() == null)
                ? null
                : open().map(it -> Objects.requireNonNull(it.lag().timeToDrain()))
                        .max(Comparator.naturalOrder())
                        .orElse(null);
    }

    private long finishedAheadOfCommit() {
        return consumers.stream()
                .mapToLong(it -> it.work().finishedAheadOfCommit())
                .sum();
    }

    /** Whether a successor without protection would repeat nothing. Many calls at once can get ahead again at any time. */
    private boolean isSafeToRemove() {
        return finishedAheadOfCommit() == 0
                && consumers.stream().map(it -> it.work().workers()).allMatch(it -> it == null || it.most() == 1);
    }

    private static long longestNanos(ConsumerReport.Gap gap) {
        return Math.max(gap.current().toNanos(), gap.max().toNanos());
    }

    /** Of equally bad problems, the first: a report lists its findings worst first. */
    private Optional<Trouble> worstProblem() {
        return consumers.stream()
                .flatMap(consumer -> consumer.findings().stream().map(finding -> new Trouble(consumer, finding)))
                .max(Comparator.comparing(Trouble::condition));
    }

    private List<Departure> evictions() {
        return history.stream()
                .filter(event -> event instanceof Departure departure && departure.cause() != Cause.GRACEFUL)
                .map(Departure.class::cast)
                .toList();
    }

    private String distinct(Function<ConsumerReport, String> field) {
        return consumers.stream().map(field).distinct().sorted().collect(Collectors.joining(", "));
    }

    private record Trouble(ConsumerReport consumer, Finding finding) {

        Condition condition() {
            return finding.problem().condition();
        }
    }
}
