global:
  # The sample's max.poll.interval.ms is 4 s. At Kafka's default, 15s will do.
  scrape_interval: 1s

rule_files: [/etc/prometheus/rules.yml]

scrape_configs:
  - job_name: sample
    metrics_path: /actuator/prometheus
    static_configs:
      - targets: ["sample:8080"]
