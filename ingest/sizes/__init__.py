"""Readers of linker maps, ELF files and size reports."""
