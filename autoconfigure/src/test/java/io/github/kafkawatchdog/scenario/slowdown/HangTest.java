package io.github.kafkawatchdog.scenario.slowdown;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** A slice is kept alive only while its thread works. Where it is evicted all the same, nothing loops or is replayed. */
@SideBySide
class HangTest extends Slowdown {

    private final CompletableFuture<Long> hungAt = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    enum Hang {
        SOCKET,
        LOCK,
        MONITOR,
        FUTURE,
        SLEEP
    }

    @AfterEach
    void release() {
        released.complete(null);
    }

    /** It works for longer than the interval first, so the polls have begun. */
    @ParameterizedTest
    @EnumSource
    void aCallThatHangsLosesItsPartitionsAboutAnIntervalLater(Hang hang) {
        Service service = service()
                .onBatch(records -> {
                    work(records, 20);
                    if (isSlow(records.get(0)) && hungAt.complete(System.nanoTime())) {
                        hang(hang);
                    }
                })
                .start();
        warmUpAndSend(service, 250);
        Wait.result(hungAt);
        assertThat(scenario.members()).isOne();

        Departure departure = awaitDeparture(service);
        assertThat(departure.cause()).isEqualTo(Cause.POLL_TIMEOUT);
        assertThat(Duration.ofNanos(System.nanoTime() - Wait.result(hungAt)))
                .isBetween(Duration.ofSeconds(3), Duration.ofSeconds(8));
        assertThat(service.health()).isEqualTo("DOWN");
        released.complete(null);
        assertEvictedOnceAndNothingRepeated();
    }

    @Test
    void aRetryLoopThatNeverEndsMeetsTheBound() {
        Service service = service()
                .consumer("max.poll.interval.ms", 3000)
                .onBatch(records -> {
                    if (isSlow(records.get(0)) && hungAt.complete(System.nanoTime())) {
                        while (!released.isDone()) {
                            Wait.sleep(5);
                        }
                    }
                    work(records, 0);
                })
                .start();
        warmUpAndSend(service, 10);

        assertThat(awaitDeparture(service).cause()).isEqualTo(Cause.KEEP_ALIVE_EXPIRED);
        assertThat(Duration.ofNanos(System.nanoTime() - Wait.result(hungAt))).isGreaterThan(Duration.ofSeconds(30));
        released.complete(null);
        assertEvictedOnceAndNothingRepeated();
    }

    /** The slow records share a partition, so that they come in one poll under every protocol. */
    @ParameterizedTest
    @EnumSource
    void offMeansOff(Protocol protocol) {
        Service service = service()
                .protocol(protocol)
                .watchdog("keep-alive", "off")
                .onBatch(records -> work(records, 20))
                .start();
        warmUp(service);
        service.inOneFetch(() -> topic.sendTo(0, 300));

        assertEvictedOnceAndNothingRepeated();
    }

    /** Its own thread wakes for each result that it takes, and not while it waits for them all. */
    @ParameterizedTest(name = "one by one: {0}")
    @ValueSource(booleans = {true, false})
    void aListenerThatWaitsForAPoolOfItsOwn(boolean oneByOne) {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        released.thenRun(pool::shutdownNow);
        Service service = service()
                .onBatch(records -> {
                    CompletableFuture<?>[] results = records.stream()
                            .map(record -> CompletableFuture.runAsync(() -> work(List.of(record), 20), pool))
                            .toArray(CompletableFuture[]::new);
                    Stream.of(oneByOne ? results : new CompletableFuture<?>[] {CompletableFuture.allOf(results)})
                            .forEach(CompletableFuture::join);
                })
                .start();
        warmUpAndSend(service, 300);

        if (oneByOne) {
            scenario.finish().assertClean();
        } else {
            assertEvictedOnceAndNothingRepeated();
        }
    }

    /** A virtual thread has no CPU time to show that it works. */
    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aListenerOnAVirtualThread() {
        warmUpAndSend(
                service()
                        .containerProperties(it -> it.setListenerTaskExecutor(new VirtualThreadTaskExecutor()))
                        .onBatch(records -> work(records, 20))
                        .start(),
                300);

        assertEvictedOnceAndNothingRepeated();
    }

    private void assertEvictedOnceAndNothingRepeated() {
        Wait.until("the client to learn of it", () -> ledger.evictions() > 0);
        Findings findings = scenario.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).hasSize(1);
        assertThat(findings.repeated()).isEmpty();
    }

    private static Departure awaitDeparture(Service service) {
        Wait.until("the departure", () -> !service.events(Departure.class).isEmpty());
        return service.events(Departure.class).get(0);
    }

    private void hang(Hang hang) {
        switch (hang) {
            case SOCKET -> readFromASilentPeer();
            case FUTURE -> released.join();
            case SLEEP -> Wait.sleep(9000);
            case LOCK -> {
                Lock lock = new ReentrantLock();
                heldElsewhere(holding -> {
                    lock.lock();
                    holding.run();
                    lock.unlock();
                });
                lock.lock();
            }
            case MONITOR -> {
                heldElsewhere(holding -> {
                    synchronized (this) {
                        holding.run();
                    }
                });
                synchronized (this) {
                    assertThat(released).isDone();
                }
            }
        }
    }

    private void heldElsewhere(java.util.function.Consumer<Runnable> holder) {
        CompletableFuture<Void> held = new CompletableFuture<>();
        new Thread(() -> holder.accept(() -> {
                    held.complete(null);
                    released.join();
                }))
                .start();
        held.join();
    }

    private static void close(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void readFromASilentPeer() {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
            Socket peer = server.accept();
            released.thenRun(() -> close(peer));
            assertThat(socket.getInputStream().read()).isNegative();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
