/** Binds the settings and wires the beans. Only the settings' names and the auto-configurations' are public API. */
@NullMarked
package io.github.kafkawatchdog.autoconfigure;

import org.jspecify.annotations.NullMarked;
