/** Internal. The proxy around a consumer, which routes each call to the part that deals with it. */
@NullMarked
package io.github.kafkawatchdog.internal.proxy;

import org.jspecify.annotations.NullMarked;
