/**
 * Internal. Polls a consumer from another thread while one call runs long. None of it exists for a consumer that is
 * cut, unless {@code keep-alive} is set.
 *
 * <p><b>The locking rule.</b> Every call to the client holds {@code SharedClient}'s lock, except {@code wakeup()} and
 * {@code metrics()}, which the client allows from any thread. The same lock guards all that {@code SharedClient} keeps.
 * The watchdog holds it for one short poll, and for the first commit of a partition that this poll brings, on a thread that serves this one call and so may wait for it. No rebalance
 * listener and no commit callback runs on that thread: each is put off until the container's thread is back.
 */
@NullMarked
package io.github.kafkawatchdog.internal.keepalive;

import org.jspecify.annotations.NullMarked;
