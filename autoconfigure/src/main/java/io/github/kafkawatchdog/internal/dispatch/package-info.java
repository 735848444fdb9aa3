/** Internal. Hands out one client poll's records a part at a time, so that the client is polled in between. */
@NullMarked
package io.github.kafkawatchdog.internal.dispatch;

import org.jspecify.annotations.NullMarked;
