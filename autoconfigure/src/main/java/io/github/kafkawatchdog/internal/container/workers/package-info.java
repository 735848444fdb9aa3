/**
 * Internal. Runs workers in Spring: each is an ordinary listener container on a virtual consumer, with the application's
 * listener, interceptors and error handler wrapped so that the outcome of every call is seen.
 */
@NullMarked
package io.github.kafkawatchdog.internal.container.workers;

import org.jspecify.annotations.NullMarked;
