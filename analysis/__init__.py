"""Tables, statistics, calibration, validation and ranking."""
