package io.github.kafkawatchdog.internal.workers;

import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The container whose consumer has workers. Its questions are asked under the scheduler's lock, and must not block. */
public interface WorkersHost {

    /** Whose code called a worker's consumer. The framework pauses one worker, and the application a partition. */
    enum Caller {
        /** The loop that polls. It pauses only its own worker, and its seeks are those that the application queued. */
        CONTAINER,
        /** One of the framework's error handlers. */
        ERROR_HANDLER,
        APPLICATION
    }

    /** Names the listener in log lines. */
    String name();

    boolean isRunning();

    boolean isPauseRequested();

    boolean isPauseRequested(TopicPartition partition);

    Caller callerOf(String className);

    /** Called on the consumer's thread after each poll. */
    void polled();

    /** Called on the consumer's thread with the outcome of each asynchronous commit. */
    void committed(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure);

    /** Called on the consumer's thread once the workers have ended, or the wait for them has. */
    void stopped();
}
