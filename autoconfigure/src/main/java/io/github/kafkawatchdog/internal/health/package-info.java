/** Internal. Health and the actuator endpoint, apart from the types that differ between Boot lines. */
@NullMarked
package io.github.kafkawatchdog.internal.health;

import org.jspecify.annotations.NullMarked;
