/** Several instances of the service in one JVM. */
@NullMarked
package io.github.kafkawatchdog.sample.deployment;

import org.jspecify.annotations.NullMarked;
