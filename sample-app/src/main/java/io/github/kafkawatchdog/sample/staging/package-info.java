/** The staging pattern: the listener only writes to a table, and the service's own threads make the slow call. */
@NullMarked
package io.github.kafkawatchdog.sample.staging;

import org.jspecify.annotations.NullMarked;
