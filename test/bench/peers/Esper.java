import com.espertech.esper.common.client.EPCompiled;
import com.espertech.esper.common.client.EventSender;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.compiler.client.CompilerArguments;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import com.espertech.esper.runtime.client.DeploymentOptions;
import com.espertech.esper.runtime.client.EPEventService;
import com.espertech.esper.runtime.client.EPRuntime;
import com.espertech.esper.runtime.client.EPRuntimeProvider;
import com.espertech.esper.runtime.client.EPStatement;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Esper at its best on one thread: object arrays, event senders, an external clock, no locks. */
final class Esper extends Peer {
    private static final Map<String, Class<?>> CLASSES = Map.of(
            "long", long.class, "double", double.class, "bool", boolean.class, "string", String.class);

    private final Configuration configuration = new Configuration();
    private final Map<String, EPCompiled> compiled = new HashMap<>();
    private EPRuntime runtime;

    private Esper(String[] arguments) throws Exception {
        super(arguments);
        for (Input.Stream stream : input.streams) {
            configuration.getCommon().addEventType(stream.name(), stream.columns().toArray(String[]::new),
                    stream.types().stream().map(CLASSES::get).toArray());
        }
        configuration.getRuntime().getThreading().setInternalTimerEnabled(false);
        configuration.getRuntime().getThreading().setListenerDispatchPreserveOrder(false);
        configuration.getRuntime().getExecution().setDisableLocking(true);
    }

    @Override
    void open() throws Exception {
        runtime = EPRuntimeProvider.getDefaultRuntime(configuration);
        runtime.initialize();
        runtime.getEventService().advanceTime(input.start);
        for (Input.Rule rule : input.rules) {
            deploy(rule);
        }
    }

    private void deploy(Input.Rule rule) throws Exception {
        if (!compiled.containsKey(rule.text())) {
            compiled.put(rule.text(),
                    EPCompilerProvider.getCompiler().compile(rule.text(), new CompilerArguments(configuration)));
        }
        DeploymentOptions options = new DeploymentOptions()
                .setStatementSubstitutionParameter(statement -> rule.parameters().forEach(statement::setObject));
        EPStatement[] statements =
                runtime.getDeploymentService().deploy(compiled.get(rule.text()), options).getStatements();
        statements[statements.length - 1].addListener(
                (added, removed, statement, source) -> rows += added == null ? 0 : added.length);
    }

    private void send(UnaryOperator<Object[]> prepare) {
        EPEventService service = runtime.getEventService();
        EventSender[] senders =
                input.streams.stream().map(stream -> service.getEventSender(stream.name())).toArray(EventSender[]::new);
        long now = input.start;
        for (Input.Event event : input.events) {
            if (event.at() != now) {
                now = event.at();
                service.advanceTime(now);
            }
            senders[event.stream()].sendEvent(prepare.apply(event.values()));
        }
    }

    @Override
    void run() {
        send(UnaryOperator.identity());
        runtime.getEventService().advanceTime(input.end);
    }

    @Override
    void close() {
        runtime.destroy();
    }

    /** Sends copies, so that the events that the engine keeps are counted. Strings stay shared. */
    @Override
    long bytesHeld() throws Exception {
        open();
        long before = heapInUse();
        send(Esper::copy);
        long held = heapInUse() - before;
        close();
        return held;
    }

    private static Object[] copy(Object[] values) {
        Object[] copy = values.clone();
        for (int i = 0; i < copy.length; i++) {
            if (copy[i] instanceof Double number) {
                copy[i] = number.doubleValue();
            } else if (copy[i] instanceof Long number) {
                copy[i] = number.longValue();
            }
        }
        return copy;
    }

    public static void main(String[] arguments) throws Exception {
        new Esper(arguments).report();
    }
}
