/** The mode that stays running, and its page. */
@NullMarked
package io.github.kafkawatchdog.sample.live;

import org.jspecify.annotations.NullMarked;
