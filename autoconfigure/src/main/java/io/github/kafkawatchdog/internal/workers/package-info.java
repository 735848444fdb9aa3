/**
 * Internal. Runs one consumer's records on several threads, each key in order.
 *
 * <p>The consumer's own thread runs the {@code pump}, which fetches and commits. Each worker polls a virtual consumer, and
 * reports through {@link io.github.kafkawatchdog.internal.workers.WorkerCalls}. They meet in {@code schedule}.
 */
@NullMarked
package io.github.kafkawatchdog.internal.workers;

import org.jspecify.annotations.NullMarked;
