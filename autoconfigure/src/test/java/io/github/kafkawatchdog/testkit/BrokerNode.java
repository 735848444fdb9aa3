package io.github.kafkawatchdog.testkit;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.springframework.util.FileSystemUtils;

/** A real one-node Kafka cluster on loopback, with timeouts short enough for tests. */
final class BrokerNode implements AutoCloseable {

    private final Path home;
    private final int port = freePort();
    private final Properties config = new Properties();
    private KafkaRaftServer server;

    BrokerNode(Map<String, String> overrides) throws IOException {
        home = Files.createTempDirectory("kafka-watchdog-broker");
        String controller = "127.0.0.1:" + freePort();
        try (InputStream defaults = BrokerNode.class.getResourceAsStream("/broker.properties")) {
            config.load(defaults);
        }
        config.put("listeners", "PLAINTEXT://" + address() + ",CONTROLLER://" + controller);
        config.put("advertised.listeners", "PLAINTEXT://" + address());
        config.put("controller.quorum.voters", "1@" + controller);
        config.put("log.dirs", home.resolve("data").toString());
        config.putAll(overrides);
        format();
    }

    String address() {
        return "127.0.0.1:" + port;
    }

    synchronized void start() {
        server = new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM);
        server.startup();
    }

    synchronized void stop() {
        if (server != null) {
            server.shutdown();
            server.awaitShutdown();
            server = null;
        }
    }

    @Override
    public void close() {
        stop();
        FileSystemUtils.deleteRecursively(home.toFile());
    }

    private void format() throws IOException {
        Path file = home.resolve("server.properties");
        try (OutputStream out = Files.newOutputStream(file)) {
            config.store(out, null);
        }
        String[] arguments = {"format", "--config", file.toString(), "--cluster-id=" + Uuid.randomUuid()};
        if (StorageTool.execute(arguments, new PrintStream(OutputStream.nullOutputStream())) != 0) {
            throw new IOException("Could not format " + home);
        }
    }

    /** Below the ephemeral range, so that no client socket takes the port while the broker is stopped. */
    private static int freePort() throws IOException {
        for (int attempt = 1; ; attempt++) {
            int candidate = ThreadLocalRandom.current().nextInt(12_000, 32_000);
            try (ServerSocket socket = new ServerSocket(candidate, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (BindException taken) {
                if (attempt == 20) {
                    throw taken;
                }
            }
        }
    }
}
