package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.testkit.Protocol;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * All that one seed decides. Thread timing is not part of it, so a seed replays the same abuse and not the same run.
 *
 * @param keepAlive whether long calls are kept alive; without it they are evictions
 * @param failures the share of records whose first attempt throws
 */
record Script(
        long seed,
        Protocol protocol,
        Style style,
        boolean staticMembers,
        boolean keepAlive,
        double failures,
        List<Step> steps) {

    static final int MOST_MEMBERS = 4;

    enum Action {
        JOIN,
        LEAVE,
        KILL,
        LONG_CALL,
        RESTART_BROKER
    }

    /**
     * One action, and the pause after it. Short pauses make rebalances overlap.
     *
     * @param member which of the running members it befalls, by age
     */
    record Step(Action action, int member, long pauseMillis) {}

    /** Consecutive seeds go through every pair of protocol and style. */
    static Script of(long seed, int length) {
        SplittableRandom random = new SplittableRandom(seed);
        Protocol[] protocols = Protocol.values();
        Style[] styles = Style.values();
        boolean keepAlive = random.nextInt(5) < 2;
        List<Action> choices = new ArrayList<>(
                List.of(Action.JOIN, Action.JOIN, Action.JOIN, Action.LEAVE, Action.LEAVE, Action.KILL));
        if (keepAlive || random.nextBoolean()) {
            choices.addAll(List.of(Action.LONG_CALL, Action.LONG_CALL));
        }
        if (random.nextBoolean()) {
            choices.add(Action.RESTART_BROKER);
        }
        return new Script(
                seed,
                protocols[Math.floorMod(seed, protocols.length)],
                styles[Math.floorMod(Math.floorDiv(seed, protocols.length), styles.length)],
                random.nextInt(5) == 0,
                keepAlive,
                random.nextInt(3) * 0.005,
                steps(random, choices, length));
    }

    private static List<Step> steps(SplittableRandom random, List<Action> choices, int length) {
        List<Step> steps = new ArrayList<>();
        int members = Chaos.FIRST_MEMBERS;
        while (steps.size() < length) {
            Action action = choices.get(random.nextInt(choices.size()));
            int after = members
                    + switch (action) {
                        case JOIN -> 1;
                        case LEAVE, KILL -> -1;
                        case LONG_CALL, RESTART_BROKER -> 0;
                    };
            if (after >= 1 && after <= MOST_MEMBERS) {
                steps.add(new Step(action, random.nextInt(members), random.nextLong(100, 4000)));
                members = after;
            }
        }
        return steps;
    }

    long count(Action action) {
        return steps.stream().filter(step -> step.action() == action).count();
    }

    /** A commit that waits for a restarting broker can outlast the interval too. */
    boolean provokesEvictions() {
        return count(Action.RESTART_BROKER) + count(Action.LONG_CALL) > 0;
    }

    @Override
    public String toString() {
        return "seed %d: %s, %s%s%s"
                .formatted(seed, protocol, style, staticMembers ? ", static" : "", keepAlive ? ", keep-alive" : "");
    }
}
