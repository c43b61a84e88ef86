"""The worker: a Faust agent that reads segments and publishes sentences in Kafka transactions."""
