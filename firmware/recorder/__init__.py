"""Builds the reference firmware, runs it on QEMU and records a campaign."""
