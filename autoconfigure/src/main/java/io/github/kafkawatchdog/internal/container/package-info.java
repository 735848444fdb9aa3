/** Internal. Adapts spring-kafka: has consumer factories make proxies, and binds each to its listener container. */
@NullMarked
package io.github.kafkawatchdog.internal.container;

import org.jspecify.annotations.NullMarked;
