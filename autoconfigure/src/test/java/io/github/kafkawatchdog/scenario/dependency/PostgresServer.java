package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.FileSystemUtils;

/** A PostgreSQL server of the test's own, on the loopback address, with its data in a temporary directory. */
final class PostgresServer implements AutoCloseable {

    /** Names the directory that holds {@code initdb} and {@code pg_ctl}. */
    static final String BIN_PROPERTY = "postgres.bin";

    /** PostgreSQL refuses to run as root. */
    private static final List<String> AS_USER =
            System.getProperty("user.name").equals("root") ? List.of("runuser", "-u", "nobody", "--") : List.of();

    private final Path home;
    private final int port;
    private boolean running;

    PostgresServer() {
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
            home = Files.createTempDirectory("postgres");
            if (!AS_USER.isEmpty()) {
                Files.setOwner(
                        home,
                        home.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        run("initdb", "--username=test", "--auth=trust", "--no-sync", "--no-locale");
        start();
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=test";
    }

    void start() {
        String options = "-h 127.0.0.1 -p " + port + " -c unix_socket_directories= -c fsync=off";
        run("pg_ctl", "start", "--log=server.log", "--options=" + options);
        running = true;
    }

    /** Ends every session, and rolls its transaction back. */
    void stop() {
        run("pg_ctl", "stop", "--mode=fast");
        running = false;
    }

    private void run(String program, String... arguments) {
        List<String> command = new ArrayList<>(AS_USER);
        command.add(Path.of(System.getProperty(BIN_PROPERTY), program).toString());
        command.addAll(List.of(arguments));
        command.add("--pgdata=" + home.resolve("data"));
        try {
            Process process = new ProcessBuilder(command)
                    .directory(home.toFile())
                    .redirectErrorStream(true)
                    .start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            assertThat(Wait.result(process.onExit()).exitValue()).as(output).isZero();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        if (running) {
            stop();
        }
        FileSystemUtils.deleteRecursively(home.toFile());
    }
}
