package io.github.kafkawatchdog.testkit;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The network between some clients and a one-node broker, which a test can break.
 *
 * <p>Clients connect to whatever address the broker advertises. In every version of the protocol that is the host's
 * name followed by the port, so the relay swaps in its own port there, and clients keep coming through it.
 */
public final class Relay implements AutoCloseable {

    private enum State {
        FORWARDING,
        FROZEN,
        SEVERED
    }

    private final String host;
    private final int brokerPort;
    private final ServerSocket entrance;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private State state = State.FORWARDING;

    public Relay(String brokerAddress) {
        int colon = brokerAddress.lastIndexOf(':');
        host = brokerAddress.substring(0, colon);
        brokerPort = Integer.parseInt(brokerAddress.substring(colon + 1));
        try {
            entrance = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        inBackground(this::accept, entrance);
    }

    public String address() {
        return host + ":" + entrance.getLocalPort();
    }

    /** Connections stay open, but nothing passes until {@link #restore}. */
    public void freeze() {
        enter(State.FROZEN);
    }

    /** Drops every connection, and each new one until {@link #restore}. */
    public void sever() {
        enter(State.SEVERED);
        sockets.forEach(this::discard);
    }

    public void restore() {
        enter(State.FORWARDING);
    }

    @Override
    public void close() {
        discard(entrance);
        sever();
    }

    private synchronized void enter(State next) {
        state = next;
        notifyAll();
    }

    private synchronized void awaitPassage() throws IOException, InterruptedException {
        while (state == State.FROZEN) {
            wait();
        }
        if (state == State.SEVERED) {
            throw new IOException("Severed");
        }
    }

    private void accept() throws IOException {
        while (true) {
            Socket client = entrance.accept();
            Socket broker = new Socket();
            sockets.addAll(List.of(client, broker));
            inBackground(() -> connect(client, broker), client, broker);
        }
    }

    private void connect(Socket client, Socket broker) throws IOException, InterruptedException {
        awaitPassage();
        broker.connect(new InetSocketAddress(host, brokerPort));
        inBackground(() -> forward(broker, client), client, broker);
        forward(client, broker);
    }

    private void forward(Socket from, Socket to) throws IOException, InterruptedException {
        to.setTcpNoDelay(true);
        DataInputStream in = new DataInputStream(from.getInputStream());
        while (true) {
            int size = in.readInt();
            byte[] frame =
                    ByteBuffer.allocate(Integer.BYTES + size).putInt(size).array();
            in.readFully(frame, Integer.BYTES, size);
            readdress(frame);
            awaitPassage();
            to.getOutputStream().write(frame);
        }
    }

    private void readdress(byte[] frame) {
        byte[] name = host.getBytes(StandardCharsets.UTF_8);
        ByteBuffer buffer = ByteBuffer.wrap(frame);
        for (int at = name.length; at <= frame.length - Integer.BYTES; at++) {
            if (buffer.getInt(at) == brokerPort && Arrays.equals(frame, at - name.length, at, name, 0, name.length)) {
                buffer.putInt(at, entrance.getLocalPort());
            }
        }
    }

    /** A job ends when one of its sockets does, and takes the others with it. */
    private void inBackground(SocketJob job, Closeable... ends) {
        Thread thread = new Thread(
                () -> {
                    try {
                        job.run();
                    } catch (IOException | InterruptedException ended) {
                        Arrays.stream(ends).forEach(this::discard);
                    }
                },
                "relay-" + entrance.getLocalPort());
        thread.setDaemon(true);
        thread.start();
    }

    private void discard(Closeable socket) {
        sockets.remove(socket);
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private interface SocketJob {
        void run() throws IOException, InterruptedException;
    }
}
