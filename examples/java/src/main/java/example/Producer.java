package example;

import module java.base;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.msgpack.jackson.dataformat.MessagePackFactory;

/** Sends JSON Lines segments from standard input. Arguments: BROKER [TOPIC] */
public final class Producer {
    void main(String[] args) throws Exception {
        String topic = args.length > 1 ? args[1] : "asr.segments";
        var msgpack = new ObjectMapper(new MessagePackFactory());
        Map<String, Object> config = Map.of("bootstrap.servers", args[0], "enable.idempotence", true);
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new ByteArraySerializer());
                var segments = new ObjectMapper().readerFor(JsonNode.class).<JsonNode>readValues(System.in)) {
            while (segments.hasNext()) {
                JsonNode segment = segments.next();
                String key = segment.get("session_id").asText();
                producer.send(new ProducerRecord<>(topic, key, msgpack.writeValueAsBytes(segment))).get();
            }
        }
    }
}
