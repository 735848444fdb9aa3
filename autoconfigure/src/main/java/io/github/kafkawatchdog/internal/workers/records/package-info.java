/** Internal. Keeps fetched records as bytes, and deserializes them afresh for each attempt. */
@NullMarked
package io.github.kafkawatchdog.internal.workers.records;

import org.jspecify.annotations.NullMarked;
