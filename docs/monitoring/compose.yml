# The sample with Kafka, Prometheus and Grafana. From the repository's root:
#   mvn -DskipTests package && docker compose -f docs/monitoring/compose.yml up
# Nothing here asks for a password, so ports are published on loopback only.
name: kafka-watchdog

services:
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  sample:
    image: eclipse-temurin:17-jre
    command: [java, -jar, /sample-app.jar]
    environment:
      SPRING_PROFILES_ACTIVE: live
      SPRING_KAFKA_BOOTSTRAP_SERVERS: kafka:9092
      SERVER_ADDRESS: 0.0.0.0
    volumes:
      # Without a build, the short form would mount an empty directory in the jar's place.
      - type: bind
        source: ../../sample-app/target/sample-app.jar
        target: /sample-app.jar
        read_only: true
        bind: {create_host_path: false}
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      kafka: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./provisioning/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./rules.yml:/etc/prometheus/rules.yml:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:13.2.3
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/kafka-watchdog.json
    volumes:
      - ./provisioning/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./provisioning/dashboards.yml:/etc/grafana/provisioning/dashboards/kafka-watchdog.yml:ro
      - ./dashboard.json:/etc/grafana/dashboards/kafka-watchdog.json:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
