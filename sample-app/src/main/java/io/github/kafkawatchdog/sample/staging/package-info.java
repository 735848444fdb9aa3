/** The cure: the listener only writes to a table, and workers make the slow call from there. */
@NullMarked
package io.github.kafkawatchdog.sample.staging;

import org.jspecify.annotations.NullMarked;
