/** The same load under each strategy, ending on a table. */
@NullMarked
package io.github.kafkawatchdog.sample.replay;

import org.jspecify.annotations.NullMarked;
