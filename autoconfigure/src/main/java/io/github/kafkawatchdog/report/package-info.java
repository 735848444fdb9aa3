/** What the watchdog knows about each consumer right now. Nothing here holds record contents or credentials. */
@NullMarked
package io.github.kafkawatchdog.report;

import org.jspecify.annotations.NullMarked;
