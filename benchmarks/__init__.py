"""Measurements behind docs/performance.md and docs/model.md. Run them with scripts/bench."""
