"""judou as a service: wire formats, the Kafka worker and the command line."""
