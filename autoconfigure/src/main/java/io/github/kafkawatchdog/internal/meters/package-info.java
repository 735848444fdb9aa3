/** Internal. Adapts Micrometer. Every meter is defined here. */
@NullMarked
package io.github.kafkawatchdog.internal.meters;

import org.jspecify.annotations.NullMarked;
