"""Predicts what a handshake costs."""
