/** Internal. The policies that limit a listener's calls. They are given the time, and use no threads or locks. */
@NullMarked
package io.github.kafkawatchdog.internal.workers.limit;

import org.jspecify.annotations.NullMarked;
