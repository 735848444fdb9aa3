package io.github.kafkawatchdog.internal.settings;

/** A typed value that means nothing, or could mean two things. Its message has the value, the problem and the fix. */
public final class InvalidValueException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    private final String problem;
    private final String fix;

    InvalidValueException(String setting, String value, String problem, String fix) {
        super(setting + " is '" + value + "', " + problem + ". " + fix);
        this.problem = problem;
        this.fix = fix;
    }

    /** Returns a clause such as "which is not above zero". */
    public String problem() {
        return problem;
    }

    public String fix() {
        return fix;
    }
}
