package io.github.kafkawatchdog.internal.settings;

/**
 * A value of {@code workers}: a fixed number of calls at once, or {@code auto}.
 *
 * @param fixed zero for {@code auto}
 */
public record WorkerCount(int fixed) {

    public static final WorkerCount AUTO = new WorkerCount(0);
    public static final WorkerCount ONE = new WorkerCount(1);

    private static final int MOST = 4096;

    /** Reads a number or {@code auto}, or throws {@link InvalidValueException}. */
    public static WorkerCount parse(String typed) {
        if (TypedText.normalize(typed).equals("auto")) {
            return AUTO;
        }
        String fix = "Write auto, or how many calls may run at once, from 1 to " + MOST + ".";
        return new WorkerCount(number("workers", typed, fix));
    }

    /** Reads a value of {@code max-workers}, or throws {@link InvalidValueException}. */
    public static int parseMax(String typed) {
        return number("max-workers", typed, "Write the most calls that auto may run at once, from 1 to " + MOST + ".");
    }

    private static int number(String setting, String typed, String fix) {
        String text = TypedText.normalize(typed);
        if (!text.matches("[+-]?\\d+")) {
            throw new InvalidValueException(setting, typed, "which is not a whole number", fix);
        }
        double number = Double.parseDouble(text);
        if (number < 1 || number > MOST) {
            String problem = number < 1 ? "which leaves no thread to call the listener" : "which is over the limit";
            throw new InvalidValueException(setting, typed, problem, fix);
        }
        return (int) number;
    }

    public boolean isAuto() {
        return fixed == 0;
    }

    @Override
    public String toString() {
        return isAuto() ? "auto" : String.valueOf(fixed);
    }
}
