/** Internal. Builds and lists the consumers of one application, and owns the watchdog's threads and events. */
@NullMarked
package io.github.kafkawatchdog.internal.registry;

import org.jspecify.annotations.NullMarked;
