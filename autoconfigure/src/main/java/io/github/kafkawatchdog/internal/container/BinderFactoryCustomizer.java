package io.github.kafkawatchdog.internal.container;

import org.springframework.cloud.stream.binder.kafka.config.ClientFactoryCustomizer;
import org.springframework.kafka.core.ConsumerFactory;

/**
 * Reaches the factories of Cloud Stream's Kafka binder, which are not beans.
 *
 * <p>A binder with its own environment has a context without a parent, into which {@code META-INF/shared.beans} lets
 * this bean. That file names this class and not the interface, which would let the user's customizers in too.
 */
public final class BinderFactoryCustomizer implements ClientFactoryCustomizer {

    private final ConsumerFactoryBeanPostProcessor factoryPostProcessor;

    public BinderFactoryCustomizer(ConsumerFactoryBeanPostProcessor factoryPostProcessor) {
        this.factoryPostProcessor = factoryPostProcessor;
    }

    @Override
    public void configure(ConsumerFactory<?, ?> factory) {
        factoryPostProcessor.protect(factory);
    }
}
