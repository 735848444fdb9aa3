package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.internal.registry.Controls;
import io.github.kafkawatchdog.internal.settings.InvalidValueException;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.settings.TypedText;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The fields of a POST, as typed. A good request has exactly one of them. */
record Change(
        @Nullable String mode,
        @Nullable String workers,
        @Nullable String rate,
        @Nullable String paused,
        @Nullable String giveUp) {

    private static final Pattern RECORD = Pattern.compile("([\\w.-]+)-(\\d{1,9})@(\\d{1,18})");

    /** Has it carried out, and returns the answer. Throws {@link RefusedRequestException} if nothing was changed. */
    View applyTo(String listener, Controls controls, @Nullable String by) {
        long fields = Stream.of(mode, workers, rate, paused, giveUp)
                .filter(Objects::nonNull)
                .count();
        if (fields != 1) {
            throw badRequest(
                    (fields == 0 ? "The request has no known field." : "The request has " + fields + " fields.")
                            + " Send exactly one of mode, workers, rate, paused and giveUp.");
        }
        View answer = new View().with("listener", listener);
        try {
            if (mode != null) {
                String wanted = oneOf("mode", mode, "protect", "observe");
                controls.switchMode(listener, wanted.equals("observe"), by);
                return setting(
                        answer,
                        listener,
                        "mode",
                        wanted,
                        "Each of its consumers in this instance switches at its next poll.");
            } else if (workers != null) {
                WorkerCount wanted = WorkerCount.parse(workers);
                controls.setWorkers(listener, wanted, by);
                return setting(
                        answer,
                        listener,
                        "workers",
                        wanted.toString(),
                        "This holds for each of its consumers in this instance. Calls in flight finish.");
            } else if (rate != null) {
                Rate wanted = Rate.parse(rate);
                controls.setRate(listener, wanted, by);
                return setting(
                        answer,
                        listener,
                        "rate",
                        wanted.toString(),
                        "This instance keeps to its partitions' share of that rate, so send it to every instance.");
            } else if (paused != null) {
                return pause(
                        answer,
                        listener,
                        oneOf("paused", paused, "true", "false").equals("true"),
                        controls,
                        by);
            }
            return giveUp(answer, listener, Objects.requireNonNull(giveUp).strip(), controls, by);
        } catch (InvalidValueException e) {
            throw badRequest(String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException e) {
            throw new RefusedRequestException(RefusedRequestException.CONFLICT, String.valueOf(e.getMessage()));
        }
    }

    private static View setting(View answer, String listener, String setting, String value, String effect) {
        return answer.with(setting, value)
                .with(
                        "note",
                        "%s A restart of the application undoes it; to keep it, set %s=%s."
                                .formatted(effect, SettingsByListener.property(listener, setting), value));
    }

    private static View pause(View answer, String listener, boolean paused, Controls controls, @Nullable String by) {
        controls.setPaused(listener, paused, by);
        return answer.with("paused", paused)
                .with(
                        "note",
                        paused
                                ? "Its consumers in this instance keep their partitions, and health is DEGRADED, until it is resumed or the application restarts."
                                : "Its consumers in this instance go on, unless the application has paused them itself.");
    }

    private static View giveUp(View answer, String listener, String record, Controls controls, @Nullable String by) {
        Matcher parts = RECORD.matcher(record);
        if (!parts.matches()) {
            throw badRequest("giveUp is '" + record
                    + "', which is not a record. Write its topic, partition and offset, as in orders-3@1207.");
        }
        controls.giveUp(
                listener,
                new TopicPartition(parts.group(1), Integer.parseInt(parts.group(2))),
                Long.parseLong(parts.group(3)),
                by);
        return answer.with("giveUp", record)
                .with(
                        "note",
                        "The record goes to the error handler's recoverer, and is committed only once that has taken it.");
    }

    private static String oneOf(String field, String typed, String one, String other) {
        String value = TypedText.normalize(typed);
        if (!value.equals(one) && !value.equals(other)) {
            throw badRequest("%s is '%s'. Send %s or %s.".formatted(field, typed, one, other));
        }
        return value;
    }

    private static RefusedRequestException badRequest(String reason) {
        return new RefusedRequestException(RefusedRequestException.BAD_REQUEST, reason);
    }
}
