package io.github.kafkawatchdog.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** A JVM on the tests' class path, for what only a process can show: signals. */
public final class ChildJvm implements AutoCloseable {

    private final Process process;
    private final List<String> lines = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> outputRead;

    /** Starts the class's {@code main}, and passes each line that it prints to the reader. */
    public ChildJvm(Class<?> main, List<String> arguments, java.util.function.Consumer<String> reader) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(arguments);
        process = launch(command);
        outputRead = CompletableFuture.runAsync(
                () -> process.inputReader().lines().forEach(reader.andThen(lines::add)),
                job -> new Thread(job, "child-" + process.pid()).start());
    }

    public List<String> lines() {
        return List.copyOf(lines);
    }

    public void terminate() {
        signal("TERM");
    }

    public void freeze() {
        signal("STOP");
    }

    public void thaw() {
        signal("CONT");
    }

    /** Waits until the process has ended and all its output is read, and returns its exit code. */
    public int awaitExit() {
        Wait.result(outputRead);
        return Wait.result(process.onExit()).exitValue();
    }

    /** Sends SIGKILL. */
    @Override
    public void close() {
        process.toHandle().destroyForcibly();
        Wait.result(process.onExit());
    }

    private void signal(String name) {
        Process kill = launch(List.of("sh", "-c", "kill -" + name + " " + process.pid()));
        if (Wait.result(kill.onExit()).exitValue() != 0) {
            throw new IllegalStateException("Could not send SIG" + name + " to a child that printed " + lines);
        }
    }

    private static Process launch(List<String> command) {
        try {
            return new ProcessBuilder(command).redirectErrorStream(true).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
