package io.github.kafkawatchdog.report;

/**
 * One problem that a consumer has.
 *
 * @param problem what kind it is
 * @param detail what was measured, and against what limit
 * @param restartHelps whether restarting the process is likely to cure it. A call that is only slow, a missing broker,
 *     a missing right and a record that always fails are all there again after a restart.
 * @param advice what to do about it, in one line
 */
public record Finding(Problem problem, String detail, boolean restartHelps, String advice) {}
