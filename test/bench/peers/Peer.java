import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.nio.file.Path;

/**
 * Times another engine. Arguments: EVENTS RULES ROUNDS. Each round has a new engine, and the best
 * counts, so the first ones warm the JIT. Compiling and building the events are not timed.
 */
abstract class Peer {
    protected final Input input;
    protected long rows;
    private final int rounds;

    Peer(String[] arguments) throws Exception {
        input = new Input(Path.of(arguments[0]), Path.of(arguments[1]));
        rounds = Integer.parseInt(arguments[2]);
    }

    abstract void open() throws Exception;

    /** Sends every event, and moves the clock to the end. */
    abstract void run() throws Exception;

    abstract void close();

    /** The heap that the engine holds after the last event, or 0 if it is not measured. */
    long bytesHeld() throws Exception {
        return 0;
    }

    /** As the collection left it: the present figure counts whole buffers that threads have taken since. */
    static long heapInUse() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    void report() throws Exception {
        long bytes = Boolean.getBoolean("memory") ? bytesHeld() : 0;
        long best = Long.MAX_VALUE;
        for (int round = 0; round < rounds; round++) {
            open();
            rows = 0;
            System.gc();
            long began = System.nanoTime();
            run();
            best = Math.min(best, System.nanoTime() - began);
            close();
        }
        System.out.println("{\"events\": " + input.events.size() + ", \"rows\": " + rows
                + ", \"seconds\": " + best / 1e9 + ", \"bytes\": " + bytes + "}");
    }
}
