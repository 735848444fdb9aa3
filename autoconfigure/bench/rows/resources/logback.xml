<configuration>
  <appender name="file" class="ch.qos.logback.core.FileAppender">
    <file>bench.log</file>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level [%thread] %logger{0}: %msg%n%ex{1}</pattern>
    </encoder>
  </appender>
  <root level="WARN">
    <appender-ref ref="file"/>
  </root>
</configuration>
