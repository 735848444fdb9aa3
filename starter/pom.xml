<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.kafkawatchdog</groupId>
    <artifactId>kafka-watchdog-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>kafka-watchdog-spring-boot-starter</artifactId>
  <name>Kafka Watchdog Starter</name>

  <properties>
    <!-- The oldest line, so that a build tool which takes the highest version never lifts a service off its own. -->
    <spring-boot.version>${spring-boot3.version}</spring-boot.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.kafkawatchdog</groupId>
      <artifactId>kafka-watchdog-spring-boot-autoconfigure</artifactId>
      <version>${project.version}</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.springframework.kafka</groupId>
      <artifactId>spring-kafka</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-actuator</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Automatic-Module-Name>io.github.kafkawatchdog.starter</Automatic-Module-Name>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
