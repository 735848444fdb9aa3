/** The service: orders, their listener and the slow call that it makes. */
@NullMarked
package io.github.kafkawatchdog.sample.orders;

import org.jspecify.annotations.NullMarked;
