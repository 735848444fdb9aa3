server:
  address: 127.0.0.1
  port: 0
spring:
  main.banner-mode: "off"
  kafka.consumer:
    group-id: ${trial.name}
    auto-offset-reset: earliest
    max-poll-records: 500
    properties.max.poll.interval.ms: 4000
management.endpoints.web.exposure.include: health, prometheus, kafkawatchdog
