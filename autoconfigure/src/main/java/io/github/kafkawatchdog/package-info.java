/** Kafka Watchdog's public API. Most applications need none of it: the starter works from settings alone. */
@NullMarked
package io.github.kafkawatchdog;

import org.jspecify.annotations.NullMarked;
