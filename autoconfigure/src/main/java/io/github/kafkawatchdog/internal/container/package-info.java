/** Internal. Adapts spring-kafka: puts seams into consumer factories, and binds each to its listener container. */
@NullMarked
package io.github.kafkawatchdog.internal.container;

import org.jspecify.annotations.NullMarked;
