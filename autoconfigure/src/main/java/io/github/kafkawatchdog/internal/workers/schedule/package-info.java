/**
 * Internal. Decides which worker gets which record, and when a record has finished. All of it is pure logic but
 * {@code SharedScheduler}, whose one lock guards the rest.
 */
@NullMarked
package io.github.kafkawatchdog.internal.workers.schedule;

import org.jspecify.annotations.NullMarked;
