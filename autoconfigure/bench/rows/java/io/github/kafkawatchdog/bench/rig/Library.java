package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.util.Map;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** A way to consume: Spring's containers, or the peer. */
public interface Library extends Runner {

    /** Starts a member that passes each record, and each loss of its partitions, to the handler. */
    Member join(Seat seat, Handler handler);

    @Override
    default <R extends Serializable> R run(Trial<R> trial, Seat seat) {
        return trial.run(this, seat);
    }

    interface Member extends AutoCloseable {

        /** All that the client has read from the network so far. */
        double bytesRead();

        /** How many calls it may make at once, or 0 if it does not say. */
        default int limit() {
            return 0;
        }

        @Override
        void close();

        static double bytesRead(Map<MetricName, ? extends Metric> metrics) {
            return metrics.values().stream()
                    .filter(metric -> metric.metricName().group().equals("consumer-metrics"))
                    .filter(metric -> metric.metricName().name().equals("incoming-byte-total"))
                    .mapToDouble(metric -> (Double) metric.metricValue())
                    .sum();
        }
    }
}
