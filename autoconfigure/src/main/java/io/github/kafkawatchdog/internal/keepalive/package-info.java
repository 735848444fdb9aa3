/**
 * Internal. Polls a consumer from another thread while one call runs long. This is the only place where two threads
 * share a client, and none of it exists unless {@code keep-alive} is set.
 *
 * <p><b>The locking rule.</b> Every call to the client holds {@code SharedClient}'s lock, except {@code wakeup()} and
 * {@code metrics()}, which the client allows from any thread. The same lock guards all state in this package that is
 * not volatile. The container waits for the lock; the watchdog only tries it, and holds it for one short poll. Nothing
 * of the user's, no rebalance listener and no commit callback, runs on the watchdog's thread: it is put off until the
 * container's thread next polls.
 */
@NullMarked
package io.github.kafkawatchdog.internal.keepalive;

import org.jspecify.annotations.NullMarked;
