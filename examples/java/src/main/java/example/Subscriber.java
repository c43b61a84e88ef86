package example;

import module java.base;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.msgpack.jackson.dataformat.MessagePackFactory;

/** Prints sentences as JSON Lines. Arguments: BROKER [TOPIC] [COUNT] */
public final class Subscriber {
    void main(String[] args) throws Exception {
        long left = args.length > 2 ? Long.parseLong(args[2]) : Long.MAX_VALUE;
        var msgpack = new ObjectMapper(new MessagePackFactory());
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        Map<String, Object> config = Map.of(
                "bootstrap.servers", args[0],
                "group.id", "example-" + UUID.randomUUID(),
                "auto.offset.reset", "earliest",
                // Java's default is read_uncommitted, which shows sentences of aborted transactions as repeats.
                "isolation.level", "read_committed");
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(args.length > 1 ? args[1] : "asr.sentences"));
            while (left > 0) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    out.println(msgpack.readTree(record.value()));
                    left--;
                }
            }
        }
    }
}
