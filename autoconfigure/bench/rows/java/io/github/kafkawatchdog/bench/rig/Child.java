package io.github.kafkawatchdog.bench.rig;

import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.function.Function;

/** Another JVM, which answers each object on its standard input with one on its standard output. */
public final class Child implements AutoCloseable {

    private final Process process;
    private final ObjectOutputStream requests;
    private ObjectInputStream answers;

    public Child(String classPath, String main) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        try {
            process = new ProcessBuilder(java, "-Xms512m", "-Xmx1g", "-cp", classPath, main)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            requests = new ObjectOutputStream(process.getOutputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Child(Class<?> main) {
        this(System.getProperty("java.class.path"), main.getName());
    }

    public synchronized <T> T ask(Serializable request, Class<T> answer) {
        try {
            requests.writeObject(request);
            requests.flush();
            if (answers == null) {
                answers = new ObjectInputStream(process.getInputStream());
            }
            return answer.cast(answers.readObject());
        } catch (IOException | ClassNotFoundException e) {
            throw new IllegalStateException("The child JVM did not answer " + request, e);
        }
    }

    /** The child's side. Ends the JVM when the parent closes the pipe or dies. */
    public static void serve(Function<Object, Serializable> handler) {
        try (ObjectOutputStream out = new ObjectOutputStream(System.out)) {
            System.setOut(System.err);
            ObjectInputStream in = new ObjectInputStream(System.in);
            while (true) {
                out.writeObject(handler.apply(in.readObject()));
                out.flush();
            }
        } catch (EOFException parentLeft) {
            System.exit(0);
        } catch (IOException | ClassNotFoundException | RuntimeException e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
