package io.github.kafkawatchdog.autoconfigure;

/** A setting, or a version of a library, that stops start-up. */
final class InvalidSettingException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final String description;
    private final String fix;

    InvalidSettingException(String property, String value, String problem, String fix) {
        this("Property " + property + " is '" + value + "', " + problem + ".", fix);
    }

    InvalidSettingException(String description, String fix) {
        super(description + " " + fix);
        this.description = description;
        this.fix = fix;
    }

    String description() {
        return description;
    }

    String fix() {
        return fix;
    }
}
