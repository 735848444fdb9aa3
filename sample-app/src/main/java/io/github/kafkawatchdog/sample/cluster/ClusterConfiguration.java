package io.github.kafkawatchdog.sample.cluster;

import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.core.KafkaAdmin;

@Configuration(proxyBeanMethods = false)
class ClusterConfiguration {

    /** The given cluster, or else a broker in this process. */
    @Bean
    KafkaConnectionDetails cluster(@Value("${spring.kafka.bootstrap-servers:${bootstrap-servers:}}") String servers)
            throws Exception {
        return servers.isBlank() ? new LocalBroker() : () -> List.of(servers.split(",", -1));
    }

    @Bean
    Admin admin(KafkaAdmin kafka) {
        return Admin.create(kafka.getConfigurationProperties());
    }
}
