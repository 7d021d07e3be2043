"""Readers for the output of benchmark programs: pqm4 and wolfSSL."""
