/**
 * What the watchdog announces. Each type is published as a Spring application event, in order, from one background
 * thread, so a slow {@code @EventListener} never delays a consumer.
 */
@NullMarked
package io.github.kafkawatchdog.event;

import org.jspecify.annotations.NullMarked;
