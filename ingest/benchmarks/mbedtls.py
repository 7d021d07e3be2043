"""Mbed TLS's ``programs/test/benchmark``, and the ports of it that print decimals or ms."""

import re

from ...data.algorithms import canonical_name
from ..faults import shown
from ..records import Reading
from .names import FAMILY, curve_algorithm, operation_name
from .prefixes import benchmark_lines, recogniser, without_prefixes
from .results import Results, bytes_in, number

_NUMBER = r"\d{1,20}(?:\.\d{1,12})?"
# A port that does not pad its titles would have them taken for tags.
_UNPADDED = re.compile(rf"(?<=\S):(?= +{_NUMBER} +(?:[\w ]{{2,30}}/s|ms/))")
_TITLED = re.compile(r"(\w[\w ()/+.-]{0,40}?) +:(?: +(.*))?")
_THROUGHPUT = re.compile(rf"({_NUMBER}) (Ki?[Bb]|MiB)/s(?:, +({_NUMBER}) cycles/byte)?")
_OPERATION = re.compile(
    rf"(?P<value>{_NUMBER}) +"
    r"(?:ms/ ?(?P<timed>[a-z]+(?: handshake)?)|(?P<counted>[a-z ]{2,30})/s)"
    r"(?: *(?P<heap>\d{1,12}) heap bytes)?"
)
_USUAL = r"(?:public|private|sign|verify|(?:\w+ )?handshake)"
_SIGNATURE = re.compile(
    rf" : +{_NUMBER} +(?:{_USUAL}/s|ms/ ?{_USUAL}|Ki?[Bb]/s, +{_NUMBER} cycles/byte)"
    rf"|{FAMILY}[\w ()-]{{0,30}} : +{_NUMBER} Ki?B/s$"
)
_ROW = re.compile(rf"{FAMILY}(?=[\w ()-]{{0,30}} :)")
_FAILURE = re.compile(r"FAILED|Feature (?:Not Supported|unsupported)", re.IGNORECASE)
# A rate is rounded down to a whole number, so from here down a time may be over 25% too long.
_COARSE_RATE = 3
recognises = recogniser(_SIGNATURE, "/s", " ms/")


def read(text: str, name: str) -> Reading:
    """The time of each public-key operation, and the throughput of the other algorithms."""
    results = Results("mbedtls-benchmark", "Mbed TLS's benchmark", name)
    lines = [_UNPADDED.sub(" :", line) for line in benchmark_lines(text, name)]
    for line, printed in enumerate(without_prefixes(lines, row=_ROW), 1):
        if not (row := _TITLED.fullmatch(printed)):
            if _SIGNATURE.search(printed):
                results.unreadable(line, printed)
            continue
        title, rest = row[1], row[2] or ""
        if bulk := _THROUGHPUT.fullmatch(rest):
            B_per_s = number(bulk[1]) * bytes_in(bulk[2])
            metrics = {"throughput_B_per_s": B_per_s, "cycles_per_B": number(bulk[3] or "0")}
            results.add(line, title, "mbedtls", None, metrics)
        elif timed := _OPERATION.fullmatch(rest):
            _add_operation(results, line, title, timed)
        elif _FAILURE.match(rest):
            results.report(line, f"the benchmark of {shown(title)} reports {shown(rest)}")
        elif _ROW.match(printed):
            results.unreadable(line, " ".join(printed.split()))
    return results.reading()


def _add_operation(results: Results, line: int, title: str, timed: re.Match[str]) -> None:
    value = number(timed["value"])
    if timed["counted"] and not value:
        results.report(line, f"{shown(title)} is too slow for this benchmark: its rate is 0")
        return
    if timed["counted"] and timed["value"].isdigit() and value <= _COARSE_RATE:
        problem = f"the rate is rounded down, so the time may be {100 / value:.0f}% too long"
        results.report(line, problem)
    family, _, curve = title.partition("-")
    is_elliptic = family in ("ECDSA", "ECDHE", "ECDH")
    algorithm = curve_algorithm(curve, family == "ECDSA") if is_elliptic else canonical_name(title)
    operation = operation_name(timed["counted"] or timed["timed"])
    if operation in ("handshake", "ephemeral handshake", "static handshake"):
        operation = "keygen+agree" if family.endswith("DHE") else "agree"
    time_ms = 1000 / value if timed["counted"] else value
    metrics = {"time_ms": time_ms, "heap_B": number(timed["heap"] or "0")}
    results.add(line, algorithm, "mbedtls", operation, metrics)
