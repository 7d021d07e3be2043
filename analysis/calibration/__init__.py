"""Fits the models' constants: the bundled ones, or a preset for a user's board."""
