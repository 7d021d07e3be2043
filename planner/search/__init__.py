"""Which combination should I ship? Searches what a scenario leaves open, under its limits."""
