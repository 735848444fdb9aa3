/** Internal. Turns measurements into findings, warnings and advice. */
@NullMarked
package io.github.kafkawatchdog.internal.diagnosis;

import org.jspecify.annotations.NullMarked;
