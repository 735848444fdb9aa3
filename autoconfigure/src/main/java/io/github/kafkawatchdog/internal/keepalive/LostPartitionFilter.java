package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.support.Calls;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Answers the container's calls about partitions that were taken while it was away. To the container they behave as if
 * they were still its own; the client and the group see nothing of it. Its positions and commits are the offset
 * tracker's to decide.
 */
final class LostPartitionFilter {

    private final Consumer<?, ?> client;
    private final DeferredRebalance deferred;
    private final SharedClient.Host host;

    LostPartitionFilter(Consumer<?, ?> client, DeferredRebalance deferred, SharedClient.Host host) {
        this.client = client;
        this.deferred = deferred;
        this.host = host;
    }

    /** Makes the call, or as much of it as concerns the client. May change {@code args}. */
    @SuppressWarnings("unchecked")
    @Nullable
    Object call(Method method, Object[] args) throws Throwable {
        Object first = args.length > 0 ? args[0] : null;
        boolean taken = first instanceof TopicPartition partition && deferred.wasTaken(partition);
        switch (method.getName()) {
            case "seek", "currentLag" -> {
                if (taken) {
                    return method.getName().equals("seek") ? null : OptionalLong.empty();
                }
            }

            case "groupMetadata" -> {
                ConsumerGroupMetadata old = deferred.fence(() -> host.isWorkingOn(deferred::wasTaken));
                if (old != null) {
                    return old;
                }
            }
            case "pause", "resume", "seekToBeginning", "seekToEnd" -> {
                List<TopicPartition> kept = new ArrayList<>((Collection<TopicPartition>) args[0]);
                // No partition at all would mean every partition.
                if (kept.removeIf(deferred::wasTaken) && kept.isEmpty()) {
                    return null;
                }
                args[0] = kept;
            }
            default -> {}
        }
        return Calls.forward(client, method, args);
    }
}
