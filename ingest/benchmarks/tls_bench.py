"""wolfSSL's ``tls_bench``, as its table or as its verbose blocks.

It prints only means, so one cipher suite and group, with its two sides, becomes one run.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..delimited import parse_number
from ..labels import canonical_label, labels_in_path
from ..records import Measurement, Reading, Run, RunLabels
from .prefixes import benchmark_lines, recogniser, without_prefixes
from .results import Results

_BLOCK = re.compile(r"wolfSSL (Client|Server) Benchmark on ([^\s:]+)(?: with group ([^:]*))?:?$")
_HEADER = re.compile(r"Side\s+Cipher\s.{0,300}Connect Avg ms")
_HEADING = re.compile(f"{_BLOCK.pattern}|{_HEADER.pattern}")
_ROW = re.compile(r"(Client|Server)\s+([A-Z][A-Z0-9]*[-_]\S+)\s")
_MIB = 1024 * 1024
# In the table's order: the label in a block, our name, and the factor to our unit.
_METRICS = {
    "Total": ("total_B", 1),
    "Num Conns": ("connections", 1),
    "Rx Total": ("receive_total_ms", 1),
    "Tx Total": ("send_total_ms", 1),
    "Rx": ("receive_B_per_s", _MIB),
    "Tx": ("send_B_per_s", _MIB),
    "Connect": ("connect_total_ms", 1),
    "Connect Avg": ("handshake_ms", 1),
}


class _Side(NamedTuple):
    line: int
    side: str
    suite: str
    group: str
    measured: dict[str, Measurement]


recognises = recogniser(_HEADING, "Benchmark on", "Conns")


def read(text: str, name: str) -> Reading:
    """One run for each cipher suite and group. The server's metrics start with ``server_``."""
    results = Results("wolfssl-tls-bench", "tls_bench", name)
    pairs: list[dict[str, _Side]] = []
    lines = without_prefixes(benchmark_lines(text, name), _HEADING)
    for side in list(_sides(lines, results)):
        other = pairs[-1].get("Server" if side.side == "Client" else "Client") if pairs else None
        if not other or side.side in pairs[-1] or other[2:4] != side[2:4]:
            pairs.append({})
        pairs[-1][side.side] = side
    runs = [_run(pair, RunLabels(**labels_in_path(name))) for pair in pairs]
    warning = "tls_bench prints means: each run stands for all connections of a cipher suite"
    results.found = Reading(results.found.format, runs, warnings=[warning])
    return results.reading("Record its standard error too, with 2>&1.")


def _measurement(label: str, text: str, line: int) -> Measurement:
    metric, factor = _METRICS[label]
    value = parse_number(text.replace(",", "."))
    return Measurement(metric, None if value is None else value * factor, text, line)


def _sides(lines: list[str], results: Results) -> Iterator[_Side]:
    block = None
    for number, line in enumerate(lines, 1):
        label, _, rest = (part.strip() for part in line.partition(":"))
        if heading := _BLOCK.match(line):
            block = _Side(number, heading[1], heading[2], heading[3] or "", {})
            yield block
        elif block and label in _METRICS and label not in block.measured:
            value, _, unit = rest.partition(" ")
            if unit or label == "Num Conns":
                block.measured[label] = _measurement(label, value, number)
        elif row := _ROW.match(line):
            words = line.split()[2:]
            group, values = words[: -len(_METRICS)], words[-len(_METRICS) :]
            if len(values) < len(_METRICS) or not (values[0].isdigit() and values[1].isdigit()):
                results.unreadable(number, line)
                continue
            labelled = zip(_METRICS, values, strict=True)
            measured = {label: _measurement(label, value, number) for label, value in labelled}
            yield _Side(number, row[1], row[2], " ".join(group), measured)


def _run(pair: dict[str, _Side], labels: RunLabels) -> Run:
    main = pair.get("Client") or pair["Server"]
    measurements = [Measurement("cipher_suite", None, main.suite, main.line)]
    measurements += main.measured.values()
    if len(pair) == 2:
        server = pair["Server"].measured.values()
        measurements += [each._replace(metric=f"server_{each.metric}") for each in server]
    mean = main.measured.get("Connect Avg")
    protocol = "tls13" if main.suite.startswith(("TLS13", "TLS_AES", "TLS_CHACHA")) else "tls12"
    kex = canonical_label("kex", main.group.removeprefix("WOLFSSL_").removeprefix("ECC_"))
    status = "cut-off" if mean is None else "ok" if mean.value else "failed"
    labels = labels._replace(protocol=protocol, kex=kex or labels.kex)
    note = f"the {main.side.lower()}'s mean over its connections, with {main.suite}"
    return Run(min(side.line for side in pair.values()), status, measurements, labels, note=note)
