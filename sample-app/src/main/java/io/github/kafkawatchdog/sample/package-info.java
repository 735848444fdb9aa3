/** An order service with a slow downstream call, run with and without protection. */
@NullMarked
package io.github.kafkawatchdog.sample;

import org.jspecify.annotations.NullMarked;
