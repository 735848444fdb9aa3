package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.testkit.Protocol;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * All that one seed decides. Thread timing is not part of it, so a seed replays the same steps and not the same run.
 *
 * @param keepAlive whether {@code keep-alive} is set; without it or workers, a long call may cost an eviction
 * @param failures the share of records whose first attempt throws
 */
record Script(
        long seed,
        Protocol protocol,
        Style style,
        int workers,
        boolean staticMembers,
        boolean keepAlive,
        double failures,
        List<Step> steps) {

    static final Duration INTERVAL = Duration.ofSeconds(4);
    static final int FIRST_MEMBERS = 2;
    static final int WORKERS = 8;

    private static final int MOST_MEMBERS = 4;
    private static final int KEYS = 40;

    enum Action {
        JOIN,
        LEAVE,
        KILL,
        /** One record takes one and a half intervals, in one sleep. */
        LONG_CALL,
        /** One batch takes from just over one to four intervals, in many short sleeps. */
        SLOWDOWN,
        RESTART_BROKER,
        /** Every call fails for one to three intervals, while the next steps are taken. */
        OUTAGE,
        /** Records arrive at once, after the last burst has drained. */
        BURST,
        /** One member is paused for longer than the interval, with records waiting. */
        PAUSE,
        /** The backlog drains, and nothing arrives for longer than the interval. */
        IDLE
    }

    /**
     * One action, and the pause after it. Short pauses make rebalances overlap.
     *
     * @param member which of the running members it befalls, by age
     */
    record Step(Action action, int member, long pauseMillis) {}

    /** Leaves out what the watchdog would refuse. */
    Script {
        workers = style.commitsPastTheConsumer() ? 1 : workers;
        keepAlive &= style != Style.AUTO_COMMIT || protocol != Protocol.CONSUMER;
    }

    /** Nine consecutive seeds have every style, and 27 have each under every protocol. A third of those that can have workers. */
    static Script of(long seed, int length) {
        SplittableRandom random = new SplittableRandom(seed);
        Protocol[] protocols = Protocol.values();
        Style[] styles = Style.values();
        Style style = styles[Math.floorMod(seed, styles.length)];
        long round = Math.floorDiv(seed, styles.length);
        boolean keepAlive = random.nextInt(5) < 2;
        List<Action> choices = new ArrayList<>(
                List.of(Action.JOIN, Action.JOIN, Action.JOIN, Action.LEAVE, Action.LEAVE, Action.KILL));
        if (keepAlive || random.nextBoolean()) {
            choices.addAll(List.of(Action.LONG_CALL, Action.LONG_CALL));
        }
        if (random.nextBoolean()) {
            choices.add(Action.RESTART_BROKER);
        }
        if (style.isBatch()) {
            choices.addAll(List.of(Action.SLOWDOWN, Action.SLOWDOWN, Action.SLOWDOWN));
        }
        return new Script(
                seed,
                protocols[Math.floorMod(seed + round, protocols.length)],
                style,
                Math.floorMod(seed / 3 + round + round / 3, 3) == 0 ? WORKERS : 1,
                random.nextInt(5) == 0,
                keepAlive,
                random.nextInt(3) * 0.005,
                steps(random, choices, length));
    }

    /** The same application in a healthy life of bursts, pauses, idleness, short back-offs and deploys. */
    Script calm() {
        List<Action> choices =
                List.of(Action.JOIN, Action.LEAVE, Action.BURST, Action.BURST, Action.PAUSE, Action.IDLE);
        List<Step> life = new ArrayList<>(List.of(new Step(Action.BURST, 0, 1000)));
        life.addAll(steps(new SplittableRandom(seed), choices, steps.size() - 1));
        return new Script(seed, protocol, style, workers, false, keepAlive, failures, life);
    }

    private static List<Step> steps(SplittableRandom random, List<Action> choices, int length) {
        List<Step> steps = new ArrayList<>();
        int members = FIRST_MEMBERS;
        while (steps.size() < length) {
            Action action = choices.get(random.nextInt(choices.size()));
            int after = members
                    + switch (action) {
                        case JOIN -> 1;
                        case LEAVE, KILL -> -1;
                        case LONG_CALL, SLOWDOWN, RESTART_BROKER, OUTAGE, BURST, PAUSE, IDLE -> 0;
                    };
            if (after >= 1 && after <= MOST_MEMBERS) {
                steps.add(new Step(action, random.nextInt(members), random.nextLong(100, 4000)));
                members = after;
            }
        }
        return steps;
    }

    /** Under the consumer protocol, auto-commit reads the position from another thread, so batches are only kept small. */
    boolean cutsBatches() {
        return style != Style.AUTO_COMMIT || protocol != Protocol.CONSUMER;
    }

    Script withWorkers(int count) {
        return new Script(seed, protocol, style, count, staticMembers, keepAlive, failures, steps);
    }

    /** The same steps, with an outage before the second and then before every fifth. */
    Script withOutages() {
        SplittableRandom random = new SplittableRandom(~seed);
        List<Step> all = new ArrayList<>();
        for (int i = 0; i < steps.size(); i++) {
            if (i % 5 == 1) {
                all.add(new Step(Action.OUTAGE, 0, random.nextLong(100, 4000)));
            }
            all.add(steps.get(i));
        }
        return new Script(seed, protocol, style, workers, staticMembers, keepAlive, failures, all);
    }

    /** Its members then have {@code outage} set, and an error handler that gives records up. */
    boolean hasOutages() {
        return count(Action.OUTAGE) > 0;
    }

    boolean hasWorkers() {
        return workers > 1;
    }

    /** A calm script has no standing backlog and no fault, so the watchdog must raise no alarm. */
    boolean isCalm() {
        return count(Action.BURST) > 0;
    }

    boolean restartsTheBroker() {
        return count(Action.RESTART_BROKER) > 0;
    }

    long count(Action action) {
        return steps.stream().filter(step -> step.action() == action).count();
    }

    /** How long a running call holds up a rebalance, at least, before its partitions may be taken. */
    Duration rebalanceWait() {
        int percent = hasWorkers() ? 45 : keepAlive ? 70 : 90;
        return INTERVAL.multipliedBy(percent).dividedBy(100);
    }

    /** Skewed: the hottest key has 29% of the records. One record in 50 has none. */
    String key(int number) {
        SplittableRandom random = new SplittableRandom(~seed ^ number);
        return random.nextInt(50) == 0 ? null : "key-" + (int) (KEYS * Math.pow(random.nextDouble(), 3));
    }

    boolean fails(int number) {
        return new SplittableRandom(seed ^ number).nextDouble() < failures;
    }

    @Override
    public String toString() {
        return "seed %d: %s, %s".formatted(seed, protocol, style)
                + (hasWorkers() ? ", " + workers + " workers" : "")
                + (staticMembers ? ", static" : "")
                + (keepAlive ? ", keep-alive" : "")
                + (hasOutages() ? ", outages" : "")
                + (isCalm() ? ", calm" : "");
    }
}
