import io.siddhi.core.SiddhiAppRuntime;
import io.siddhi.core.SiddhiManager;
import io.siddhi.core.event.Event;
import io.siddhi.core.stream.input.InputHandler;
import io.siddhi.core.stream.output.StreamCallback;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Siddhi on one thread, with events built beforehand. A rule inserts into the stream Result. With
 * the parameter "batch", it has one input stream and gets that many events in a call.
 */
final class Siddhi extends Peer {
    private final SiddhiManager manager = new SiddhiManager();
    private final Event[] events;
    private final int[] streams;
    private final List<Event[]> batches = new ArrayList<>();
    private SiddhiAppRuntime runtime;

    private Siddhi(String[] arguments) throws Exception {
        super(arguments);
        events = input.events.stream().map(event -> new Event(event.at(), event.values())).toArray(Event[]::new);
        streams = input.events.stream().mapToInt(Input.Event::stream).toArray();
        if (input.rules.get(0).parameters().get("batch") instanceof Long size) {
            for (int i = 0; i < events.length; i += size) {
                batches.add(Arrays.copyOfRange(events, i, (int) Math.min(i + size, events.length)));
            }
        }
    }

    @Override
    void open() {
        runtime = manager.createSiddhiAppRuntime(input.rules.get(0).text());
        runtime.addCallback("Result", new StreamCallback() {
            @Override
            public void receive(Event[] found) {
                rows += found.length;
            }
        });
        runtime.start();
    }

    @Override
    void run() throws InterruptedException {
        InputHandler[] handlers = input.streams.stream()
                .map(stream -> runtime.getInputHandler(stream.name())).toArray(InputHandler[]::new);
        if (batches.isEmpty()) {
            for (int i = 0; i < events.length; i++) {
                handlers[streams[i]].send(events[i]);
            }
        }
        for (Event[] batch : batches) {
            handlers[0].send(batch);
        }
    }

    @Override
    void close() {
        runtime.shutdown();
    }

    public static void main(String[] arguments) throws Exception {
        new Siddhi(arguments).report();
        System.exit(0);
    }
}
