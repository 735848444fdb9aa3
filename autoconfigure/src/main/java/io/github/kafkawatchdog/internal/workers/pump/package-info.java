/** Internal. What the consumer's own thread does for its workers: it fetches, commits, and answers rebalances. */
@NullMarked
package io.github.kafkawatchdog.internal.workers.pump;

import org.jspecify.annotations.NullMarked;
