package io.github.kafkawatchdog.report;

/**
 * One problem that a consumer has.
 *
 * @param problem what kind it is
 * @param detail the measurement beside its threshold, in words
 * @param restartHelps whether restarting the process is likely to cure it
 */
public record Finding(Problem problem, String detail, boolean restartHelps) {}
