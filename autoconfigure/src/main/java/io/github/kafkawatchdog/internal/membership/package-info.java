/** Internal. Follows one consumer's standing in its group from what the client's public API lets be seen. */
@NullMarked
package io.github.kafkawatchdog.internal.membership;

import org.jspecify.annotations.NullMarked;
