/** Internal. Helpers on the real Kafka client. */
@NullMarked
package io.github.kafkawatchdog.internal.client;

import org.jspecify.annotations.NullMarked;
