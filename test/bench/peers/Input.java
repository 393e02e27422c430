import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The events and the rules of a workload. The formats are those of inputs.py and workloads.py. */
final class Input {
    record Stream(String name, List<String> columns, List<String> types) { }

    record Event(long at, int stream, Object[] values) { }

    record Rule(String text, Map<String, Object> parameters) { }

    final List<Stream> streams = new ArrayList<>();
    final List<Event> events = new ArrayList<>();
    final List<Rule> rules = new ArrayList<>();
    long start;
    long end;

    /** Equal strings are one object, so the engines hash each once and compare by identity. */
    private final Map<String, String> strings = new HashMap<>();

    Input(Path eventFile, Path ruleFile) throws IOException {
        try (BufferedReader reader = Files.newBufferedReader(eventFile)) {
            reader.lines().forEach(line -> readLine(line.split("\t")));
        }
        for (String piece : Files.readString(ruleFile).split("\f")) {
            readRule(piece);
        }
    }

    private void readLine(String[] fields) {
        if (fields[0].equals("clock")) {
            start = Long.parseLong(fields[1]);
            end = Long.parseLong(fields[2]);
        } else if (fields[0].equals("stream")) {
            Stream stream = new Stream(fields[1], new ArrayList<>(), new ArrayList<>());
            for (int i = 2; i < fields.length; i += 2) {
                stream.columns().add(fields[i]);
                stream.types().add(fields[i + 1]);
            }
            streams.add(stream);
        } else {
            int stream = Integer.parseInt(fields[1]);
            List<String> types = streams.get(stream).types();
            Object[] values = new Object[types.size()];
            for (int i = 2; i < fields.length; i++) {
                values[i - 2] = parse(types.get(i - 2), fields[i]);
            }
            events.add(new Event(Long.parseLong(fields[0]), stream, values));
        }
    }

    private void readRule(String piece) {
        StringBuilder text = new StringBuilder();
        Map<String, Object> parameters = new HashMap<>();
        for (String line : piece.split("\n")) {
            String[] fields = line.split("\t");
            if (fields[0].equals("parameter")) {
                parameters.put(fields[1], parse(fields[2], fields[3]));
            } else {
                text.append(line).append('\n');
            }
        }
        rules.add(new Rule(text.toString(), parameters));
    }

    private Object parse(String type, String text) {
        return switch (type) {
            case "long" -> Long.valueOf(text);
            case "double" -> Double.valueOf(text);
            case "bool" -> Boolean.valueOf(text);
            default -> strings.computeIfAbsent(text, same -> same);
        };
    }
}
