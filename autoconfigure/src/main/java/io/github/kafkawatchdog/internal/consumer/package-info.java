/** Internal. Joins the other packages into a decorated consumer, and keeps the roster of all such consumers. */
@NullMarked
package io.github.kafkawatchdog.internal.consumer;

import org.jspecify.annotations.NullMarked;
