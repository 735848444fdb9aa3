package io.github.kafkawatchdog.internal.keepalive;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/**
 * Runs tasks on threads of their own, but one at a time, and switches only where they call {@link #step} or
 * {@link #await}. {@link #next} walks through every order that interrupts a running task at most so many times.
 */
public final class Schedule {

    private record Choice(int taken, int options) {}

    private final int mostPreemptions;
    private final List<Choice> choices;
    private final List<Task> tasks = new ArrayList<>();
    private final Semaphore over = new Semaphore(0);
    private final List<String> faults = new ArrayList<>();
    private int chosen;
    private int preemptions;
    private Task running;
    private volatile boolean deadlocked;

    private static final class Task {
        final Semaphore turn = new Semaphore(0);
        BooleanSupplier canRun = () -> true;
    }

    public Schedule(int mostPreemptions) {
        this(mostPreemptions, List.of());
    }

    private Schedule(int mostPreemptions, List<Choice> prefix) {
        this.mostPreemptions = mostPreemptions;
        this.choices = new ArrayList<>(prefix);
    }

    /** Returns what the tasks threw, and a deadlock if there was one. */
    public List<String> run(Executor threads, List<Runnable> bodies) {
        for (Runnable body : bodies) {
            Task task = new Task();
            tasks.add(task);
            threads.execute(() -> live(task, body));
        }
        passOn();
        over.acquireUninterruptibly(bodies.size());
        return faults;
    }

    /** Returns the next order after this one has run, or null if it was the last. */
    public Schedule next() {
        for (int i = choices.size() - 1; i >= 0; i--) {
            Choice last = choices.get(i);
            if (last.taken + 1 < last.options) {
                List<Choice> prefix = new ArrayList<>(choices.subList(0, i));
                prefix.add(new Choice(last.taken + 1, last.options));
                return new Schedule(mostPreemptions, prefix);
            }
        }
        return null;
    }

    public void step() {
        await(() -> true);
    }

    /** Does nothing outside {@link #run}, so that a test can set up and inspect on its own thread. */
    public void await(BooleanSupplier condition) {
        Task task = running;
        if (task != null && !deadlocked) {
            task.canRun = condition;
            passOn();
            task.turn.acquireUninterruptibly();
        }
    }

    private void live(Task task, Runnable body) {
        task.turn.acquireUninterruptibly();
        try {
            body.run();
        } catch (RuntimeException | AssertionError e) {
            faults.add(e.toString());
        } finally {
            if (!deadlocked) {
                tasks.remove(task);
                passOn();
            }
            over.release();
        }
    }

    private void passOn() {
        List<Task> ready = new ArrayList<>(
                tasks.stream().filter(task -> task.canRun.getAsBoolean()).toList());
        boolean mayGoOn = ready.remove(running);
        if (mayGoOn) {
            ready.add(0, running);
        }
        if (ready.isEmpty()) {
            running = null;
            if (!tasks.isEmpty()) {
                faults.add("deadlock");
                deadlocked = true;
                tasks.forEach(task -> task.turn.release());
            }
            return;
        }
        int taken = choose(mayGoOn && preemptions == mostPreemptions ? 1 : ready.size());
        preemptions += mayGoOn && taken > 0 ? 1 : 0;
        running = ready.get(taken);
        running.turn.release();
    }

    private int choose(int options) {
        if (chosen == choices.size()) {
            choices.add(new Choice(0, options));
        }
        return choices.get(chosen++).taken;
    }

    @Override
    public String toString() {
        return choices.stream().map(choice -> String.valueOf(choice.taken)).collect(Collectors.joining());
    }
}
