package io.github.kafkawatchdog.internal.container.workers;

import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.messaging.Message;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.SubscribableChannel;
import org.springframework.messaging.support.ChannelInterceptor;
import org.springframework.messaging.support.InterceptableChannel;

/**
 * Makes a Cloud Stream binding's error channel part of its error handler. The binder sends a failure there from inside
 * the listener's call, so a dead letter would pass for a success. On a worker the call fails in place of that send,
 * which is made once the error handler may have the failure.
 */
final class BinderErrors implements ChannelInterceptor {

    private static final BinderErrors INTERCEPTOR = new BinderErrors();
    /** The header in which an error message has its record. That of a failed send has none. */
    private static final String SOURCE_DATA = "sourceData";

    /** Leaves the listener's call. It is an error, since the binder's code would handle an exception. */
    static final class Intercepted extends Error {
        private static final long serialVersionUID = 1L;

        Intercepted(Unsent unsent) {
            super(null, unsent, false, false);
        }
    }

    /** The cause of a call's failure, which carries the send that was not made. */
    static final class Unsent extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final transient Runnable send;

        Unsent(Exception failure, Runnable send) {
            super(failure.getMessage(), failure, false, false);
            this.send = send;
        }
    }

    private BinderErrors() {}

    /** The binder registers a binding's error channel before it starts the container. */
    static synchronized void intercept(@Nullable ApplicationContext context) {
        if (context == null) {
            return;
        }
        for (String name : context.getBeanNamesForType(SubscribableChannel.class, false, false)) {
            if (name.endsWith(".errors")
                    && context.getBean(name) instanceof InterceptableChannel channel
                    && !channel.getInterceptors().contains(INTERCEPTOR)) {
                channel.addInterceptor(0, INTERCEPTOR);
            }
        }
    }

    @Override
    public Message<?> preSend(Message<?> message, MessageChannel channel) {
        ListenerGate<?, ?> gate = ListenerGate.ofThisThread();
        if (gate != null
                && gate.isBinding()
                && message.getHeaders().containsKey(SOURCE_DATA)
                && message.getPayload() instanceof Exception failure) {
            throw new Intercepted(new Unsent(failure, () -> channel.send(message)));
        }
        return message;
    }

    /** Makes the send that this failure stands for, if any. Returns whether that has dealt with the failure. */
    static boolean send(Exception failure) {
        Unsent unsent = FailureKinds.causeOfType(failure, Unsent.class);
        if (unsent == null) {
            return false;
        }
        try {
            unsent.send.run();
            return true;
        } catch (RuntimeException rethrown) {
            // That is how the channel leaves a failure to the container's error handler.
            failure.addSuppressed(rethrown);
            return false;
        }
    }
}
