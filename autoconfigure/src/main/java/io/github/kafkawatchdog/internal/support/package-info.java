/** Internal. Time, wording and fault isolation, shared by the other packages. */
@NullMarked
package io.github.kafkawatchdog.internal.support;

import org.jspecify.annotations.NullMarked;
