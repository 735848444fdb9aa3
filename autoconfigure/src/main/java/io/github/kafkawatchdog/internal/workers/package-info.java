/**
 * Internal. Runs one consumer's records on several threads, each key in order.
 *
 * <p>The consumer's own thread runs the {@link io.github.kafkawatchdog.internal.workers.Pump}, which fetches and commits.
 * Each worker polls a virtual consumer. They meet in {@code SharedScheduler}, whose one lock guards {@code Scheduler} and
 * all that it reaches.
 */
@NullMarked
package io.github.kafkawatchdog.internal.workers;

import org.jspecify.annotations.NullMarked;
