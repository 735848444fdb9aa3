<?xml version="1.0" encoding="UTF-8"?>
<!-- Scenarios provoke errors on purpose, so the log goes to a file and the console stays quiet. -->
<configuration>
  <appender name="file" class="ch.qos.logback.core.FileAppender">
    <file>${test.log:-target/test.log}</file>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{0} %msg%n%ex{5}</pattern>
    </encoder>
  </appender>
  <appender name="memory" class="io.github.kafkawatchdog.testkit.Logs"/>

  <logger name="io.github.kafkawatchdog" level="${test.log.watchdog:-INFO}">
    <appender-ref ref="memory"/>
  </logger>
  <logger name="org.apache.kafka.clients.consumer.internals" level="${test.log.client:-WARN}"/>

  <root level="WARN">
    <appender-ref ref="file"/>
  </root>
</configuration>
