"""Segments to sentences. Nothing here knows Kafka, a clock or torch: time is an argument."""
