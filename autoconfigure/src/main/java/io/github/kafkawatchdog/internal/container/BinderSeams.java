package io.github.kafkawatchdog.internal.container;

import org.springframework.cloud.stream.binder.kafka.config.ClientFactoryCustomizer;
import org.springframework.kafka.core.ConsumerFactory;

/**
 * Reaches the factories of Cloud Stream's Kafka binder, which are not beans.
 *
 * <p>A binder with its own environment has a context without a parent, into which {@code META-INF/shared.beans} lets
 * this bean. That file names this class and not the interface, which would let the user's customizers in too.
 */
public final class BinderSeams implements ClientFactoryCustomizer {

    private final FactorySeams seams;

    public BinderSeams(FactorySeams seams) {
        this.seams = seams;
    }

    @Override
    public void configure(ConsumerFactory<?, ?> factory) {
        seams.protect(factory);
    }
}
