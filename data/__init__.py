"""Schema, store, catalogue and scenario."""
