package io.github.kafkawatchdog.internal.container;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Relates the container of a retry or dead-letter topic to the listener that the user declared. */
final class RetryTopics {

    /** A listener without an id gets a new number for each of its containers, before the suffix. */
    private static final Pattern GENERATED_ID = Pattern.compile(".*KafkaListenerEndpointContainer#\\d+");

    private RetryTopics() {}

    /** Returns the names whose overrides apply to this container, the strongest first. */
    static List<String> settingsNames(MessageListenerContainer container, String group) {
        String listener = ContainerTraits.listener(container);
        String mainListener = container.getMainListenerId();
        if (mainListener == null) {
            return List.of(listener, group);
        }
        // Spring adds one suffix to the id and to a group that the listener names. The factory's group gets none.
        String suffix = suffix(listener, mainListener);
        String mainGroup = group.endsWith(suffix) ? group.substring(0, group.length() - suffix.length()) : group;
        return List.of(listener, mainListener, group, mainGroup);
    }

    private static String suffix(String listener, String mainListener) {
        Matcher generated = GENERATED_ID.matcher(listener);
        if (generated.lookingAt()) {
            return listener.substring(generated.end());
        }
        return listener.startsWith(mainListener) ? listener.substring(mainListener.length()) : "";
    }
}
