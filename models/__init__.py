"""Pure functions for bytes, compute, memory, network, energy and battery."""
