/** The Kafka side: a broker, a topic of orders, and what the broker says of the group. */
@NullMarked
package io.github.kafkawatchdog.sample.cluster;

import org.jspecify.annotations.NullMarked;
