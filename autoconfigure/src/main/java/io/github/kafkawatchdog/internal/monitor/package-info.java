/** Internal. Measures one consumer: its gap, its work, its backlog and its progress. Takes the time as an argument. */
@NullMarked
package io.github.kafkawatchdog.internal.monitor;

import org.jspecify.annotations.NullMarked;
