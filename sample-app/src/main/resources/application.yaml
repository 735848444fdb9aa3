sample:
  live: false
  instances: 3
  latency: 20ms
  slow-latency: 100ms
  interval: 4s
  orders: 1800
  patience: 24s
  rate: 60
  strategy: protected

# The watchdog's only settings. The other listeners run with its defaults, and so are protected.
kafka.watchdog.listeners:
  orders-observed.mode: observe
  orders-workers.workers: 8
  orders-auto:
    workers: auto
    outage: 1m

spring:
  application.name: sample-app
  main.banner-mode: "off"
  mvc.problemdetails.enabled: true
  kafka:
    consumer:
      max-poll-interval: ${sample.interval}
      max-poll-records: 500
      heartbeat-interval: 500ms
      auto-offset-reset: earliest
      value-deserializer: org.springframework.kafka.support.serializer.JacksonJsonDeserializer
      properties:
        spring.json.value.default.type: io.github.kafkawatchdog.sample.orders.Order
    producer:
      value-serializer: org.springframework.kafka.support.serializer.JacksonJsonSerializer
      batch-size: 256KB
      properties:
        # Orders go out on flush(), all at once, so that each run meets the same backlog.
        linger.ms: 5000
        spring.json.add.type.headers: false
    listener:
      poll-timeout: 250ms
      immediate-stop: true

server:
  address: 127.0.0.1
  port: -1

management:
  endpoints.web.exposure.include: health, prometheus, kafkawatchdog
  endpoint.health.show-details: always
  metrics.tags.application: ${spring.application.name}

logging:
  pattern.console: "%d{HH:mm:ss} %-5level %logger{0}: %msg%n"
  level:
    root: warn
    kafka: error
    org.apache.kafka: error
    # It logs an error when a member that the broker has already dropped tries to leave.
    org.apache.kafka.clients.consumer.internals.ConsumerCoordinator: "off"
    # The watchdog's warnings would hide the replay's progress. The live mode shows them.
    io.github.kafkawatchdog: "off"
    io.github.kafkawatchdog.sample: warn

---
spring.config.activate.on-profile: live
sample.live: true
server.port: 8080
logging.level.io.github.kafkawatchdog: info
