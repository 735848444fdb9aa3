package io.github.kafkawatchdog.internal.settings;

import java.util.Locale;

/** The spelling rules that all settings share. */
public final class TypedText {

    private TypedText() {}

    /** In lower case, without the spaces around it or before its unit. Those between digits stay, to be refused. */
    public static String normalize(String typed) {
        return typed.replaceAll("\\h", " ")
                .strip()
                .replaceAll("(?<=\\D) +| +(?=\\D)", "")
                .toLowerCase(Locale.ROOT);
    }

    /** YAML reads a bare {@code off} or {@code no} as false. */
    public static boolean meansNone(String typed) {
        return normalize(typed).matches("none|off|no|false");
    }
}
