/** The same load under each strategy, and a table of the outcomes. */
@NullMarked
package io.github.kafkawatchdog.sample.replay;

import org.jspecify.annotations.NullMarked;
