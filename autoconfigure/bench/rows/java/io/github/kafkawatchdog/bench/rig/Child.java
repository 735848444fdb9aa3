package io.github.kafkawatchdog.bench.rig;

import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** Another JVM, which answers each object on its standard input with one on its standard output, several at a time. */
public final class Child implements AutoCloseable {

    /** The same for the JVMs of all contenders, so that none has an advantage. */
    public static final String USUAL_HEAP = "2g";

    private record Message(int id, Serializable body) implements Serializable {}

    private final Process process;
    private final ObjectOutputStream requests;
    private final AtomicInteger ids = new AtomicInteger();
    private final Map<Integer, CompletableFuture<Object>> pending = new ConcurrentHashMap<>();
    private final CompletableFuture<Object> ended = new CompletableFuture<>();

    public Child(String javaHome, String classPath, String main) {
        this(javaHome, classPath, main, USUAL_HEAP);
    }

    public Child(String javaHome, String classPath, String main, String heap) {
        String java = Path.of(javaHome, "bin", "java").toString();
        try {
            process = new ProcessBuilder(
                            java, "-Xms" + heap, "-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError", "-cp", classPath, main)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            requests = new ObjectOutputStream(process.getOutputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        new Thread(this::readAnswers).start();
    }

    public Child(Class<?> main) {
        this(System.getProperty("java.home"), System.getProperty("java.class.path"), main.getName());
    }

    public <T> T ask(Serializable request) {
        return this.<T>send(request).join();
    }

    @SuppressWarnings("unchecked")
    public <T> CompletableFuture<T> send(Serializable request) {
        Message message = new Message(ids.incrementAndGet(), request);
        CompletableFuture<Object> answer = new CompletableFuture<>();
        pending.put(message.id(), answer);
        write(requests, message);
        return answer.applyToEither(ended, body -> (T) body);
    }

    private void readAnswers() {
        try (ObjectInputStream answers = new ObjectInputStream(process.getInputStream())) {
            while (true) {
                Message answer = (Message) answers.readObject();
                pending.remove(answer.id()).complete(answer.body());
            }
        } catch (IOException | ClassNotFoundException e) {
            ended.completeExceptionally(new IllegalStateException("The child JVM ended without an answer", e));
        }
    }

    /** The child's side. Ends the JVM when the handler fails, or when the parent closes the pipe or dies. */
    public static void serve(Function<Object, Serializable> handler) {
        try {
            ObjectOutputStream out = new ObjectOutputStream(System.out);
            System.setOut(System.err);
            ObjectInputStream in = new ObjectInputStream(System.in);
            while (true) {
                Message request = (Message) in.readObject();
                Thread thread = new Thread(() -> write(out, new Message(request.id(), handler.apply(request.body()))));
                thread.setUncaughtExceptionHandler((failed, e) -> fail(e));
                thread.start();
            }
        } catch (EOFException parentLeft) {
            System.exit(0);
        } catch (IOException | ClassNotFoundException e) {
            fail(e);
        }
    }

    private static void fail(Throwable cause) {
        cause.printStackTrace();
        System.exit(1);
    }

    private static void write(ObjectOutputStream out, Message message) {
        synchronized (out) {
            try {
                out.writeObject(message);
                out.reset();
                out.flush();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroy);
        process.destroy();
        process.onExit().join();
    }
}
