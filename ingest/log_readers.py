"""The readers of logs and benchmarks, in the order in which to try them."""

from . import capture_file, run_table, serial_log
from .benchmarks import pqm4, pqm4_table, tls_bench, wolfssl

READERS = (serial_log, pqm4_table, wolfssl, tls_bench, pqm4, run_table, capture_file)
