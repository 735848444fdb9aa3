/** Internal. The watchdog's settings, and how they resolve against one consumer's own. */
@NullMarked
package io.github.kafkawatchdog.internal.settings;

import org.jspecify.annotations.NullMarked;
