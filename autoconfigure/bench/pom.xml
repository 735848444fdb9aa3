<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.kafkawatchdog</groupId>
    <artifactId>kafka-watchdog-parent</artifactId>
    <version>0.3.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>kafka-watchdog-bench</artifactId>
  <packaging>pom</packaging>
  <name>Kafka Watchdog Benchmarks</name>
  <description>Not a module of the root build. The script beside this file builds and runs it.</description>

  <modules>
    <module>..</module>
    <module>rows</module>
    <module>peer</module>
  </modules>

  <build>
    <sourceDirectory>java</sourceDirectory>
    <directory>${maven.multiModuleProjectDirectory}/autoconfigure/target/${project.artifactId}</directory>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <phase>compile</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
