package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;

/** What the parts that serve one consumer have in common. */
public final class ConsumerContext {

    private final Owner owner;
    private final JoinTracker joins;
    private final PollClock clock;
    private final ConsumerObserver observer;
    private final Ticker ticker;
    private volatile Plan plan;

    /** No fault of the observer's reaches those who call it through this context. */
    public ConsumerContext(Plan plan, Owner owner, ClientMetrics metrics, ConsumerObserver observer, Ticker ticker) {
        this.plan = plan;
        this.owner = owner;
        this.joins = new JoinTracker(metrics, plan.client());
        this.clock = new PollClock(owner, ticker);
        this.observer = guarded(observer);
        this.ticker = ticker;
    }

    private static ConsumerObserver guarded(ConsumerObserver observer) {
        InvocationHandler handler = (proxy, method, args) -> {
            try {
                return Calls.forward(observer, method, args);
            } catch (Throwable fault) {
                FaultGuard.note(fault);
                return null;
            }
        };
        return (ConsumerObserver) Proxy.newProxyInstance(
                ConsumerObserver.class.getClassLoader(), new Class<?>[] {ConsumerObserver.class}, handler);
    }

    public Plan plan() {
        return plan;
    }

    /** Call it on the consumer's thread, while no batch is out. */
    public void changePlan(Plan next) {
        plan = next;
        observer.planChanged(next);
    }

    /** How long the client may go without a poll just now, in nanoseconds. */
    public long clientLimit() {
        ClientSettings client = plan.client();
        return (joins.isJoining() ? client.limitWhileJoining() : client.interval()).toNanos();
    }

    public Owner owner() {
        return owner;
    }

    public JoinTracker joins() {
        return joins;
    }

    public PollClock clock() {
        return clock;
    }

    public ConsumerObserver observer() {
        return observer;
    }

    public Ticker ticker() {
        return ticker;
    }
}
